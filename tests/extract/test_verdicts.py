"""Judgments about a whole page: its language, and whether it is a shell or a sign-in form."""

import pytest

APP = '<script src="/app.js"></script>'
ENGLISH = "The library opens at nine, and readers can borrow the books that they find on its shelves."


@pytest.mark.parametrize(
    ("declared", "text", "language"),
    [
        ("", ENGLISH, "en"),
        ("zh-CN", ENGLISH, "en"),
        ("de", ENGLISH, "en"),
        ("en", f"{ENGLISH} Its sign says 图书馆.", "en"),
        ("en", "我们的图书馆每天上午九点开门。", "zh-Hans"),
        ("zh-CN", "我們的圖書館每天上午九點開門。", "zh-Hant"),
        ("zh-TW", "中文", "zh-Hant"),
        ("", "使用 os.path.join 和 pathlib.Path 连接路径", "zh-Hans"),
        ("en", "図書館は毎朝九時に開きます。", "ja"),
        ("", "도서관은 매일 아침 문을 엽니다.", "ko"),
        ("en", "La bibliothèque ouvre à neuf heures et les lecteurs peuvent y emprunter des livres.", "fr"),
        ("en", "Perpustakaan ini buka pukul sembilan dan pembaca dapat meminjam buku yang ada di rak.", "id"),
        ("en", "Библиотека открывается в девять часов, и читатели могут брать книги.", "ru"),
        ("de-AT", "Impressum", "de"),
        ("", "12345", None),
    ],
)
def test_clear_text_wins_over_the_declared_language(read, declared, text, language):
    assert read(f'<html lang="{declared}"><p>{text}').language == language


@pytest.mark.parametrize(
    "markup",
    [
        f'<div id="root"></div>{APP}',
        f"<noscript>You need to enable JavaScript to run this app.</noscript><div></div>{APP}",
        f'<div id="x">Loading…</div>{APP}',
        f"<p>加载中...</p>{APP}",
        f'<nav><a href="#/a">A</a></nav><main></main><footer>Shop</footer>{APP}',
        f"<h1>Shop</h1><app-root></app-root>{APP}",
        f'<h1>Shop</h1><div id="content">Loading...</div>{APP}',
        '<h1>Shop</h1><ul id="goods"></ul><script>document.getElementById("goods").innerHTML = list()</script>',
        "<script>document.write('<p>Hello')</script>",
    ],
)
def test_an_empty_shell_needs_a_browser(read, markup):
    assert read(markup).needs_browser


@pytest.mark.parametrize(
    "markup",
    [
        '<div id="root"></div>',
        '<script type="application/ld+json">{}</script>',
        f"<p>Closed on Mondays.{APP}",
        f'<h1>Shop</h1><p>Closed on Mondays.<div id="comments"></div>{APP}',
        f'<div id="root"><p>Closed on Mondays.</div>{APP}',
        f'<p>{ENGLISH * 3}<div id="app"></div>{APP}',
        f'<img src="/pear.jpg">{APP}',
        f'{APP}<frameset><frame src="/a"></frameset>',
        f'<meta http-equiv="refresh" content="0;url=/new">{APP}',
        '<script>window.location.href = "/new";</script>',
        '<form><input name="q"></form><div id="hits"></div><script>$("#hits").append(found)</script>',
    ],
)
def test_other_pages_need_none(read, markup):
    assert not read(markup).needs_browser


@pytest.mark.parametrize(
    ("fields", "signs_in"),
    [
        ('<input name="user"><input type="PASSWORD">', True),
        ('<input type="password"><input type="password">', False),
        ('<input type="password" autocomplete="new-password">', False),
        ('<input name="q">', False),
    ],
)
def test_a_sign_in_form_asks_for_one_existing_password(read, fields, signs_in):
    assert read(f"<form>{fields}</form>").sign_in_form == signs_in
