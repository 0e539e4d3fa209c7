"""Judgments about a whole page: its language, and whether it is missing, a shell or a sign-in form."""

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
        "<title>404 Not Found</title><h1>Not Found</h1>",
        "<title>Page not found | Shop</title><nav><a href=/>Home</a></nav><p>Try the search box.",
        "<title>Shop</title><h1>Oops! That page can’t be found.</h1>",
        "<title>Shop</title><h1>404</h1><p>This page does not exist.",
        "<title>Shop</title><p>Sorry, the page you are looking for could not be found. Go back to the start page.",
        "<title>商店</title><h1>页面不存在</h1><p>请返回首页。",
        "<p>抱歉，您访问的页面不存在或已被删除！",
        "<h1>找不到網頁</h1>",
        "<title>Seite nicht gefunden</title>",
        "Not found",
    ],
)
def test_a_missing_page_is_recognised(read, markup):
    assert read(markup).not_found


@pytest.mark.parametrize(
    "markup",
    [
        "<title>How to fix 404 Not Found errors</title><h1>How to fix 404 Not Found errors</h1><p>Check the link.",
        f"<title>404 Not Found - HTTP</title><h1>404 Not Found</h1><p>{'A server sends this status code. ' * 15}",
        "<title>Room 404</title><p>Second door on the left.",
        "<title>File not found - Help</title><h1>File not found</h1><p>This error appears when the path is wrong.",
        "<title>404 Not Found</title><h1>404 Not Found</h1><p>The 404 status means that a server has no such page.",
        "<title>404</title><h1>404</h1><p>The year 404 was a leap year.",
        "<h1>Messages</h1><p>Page not found<p>Shown when a link is wrong.<p>Access denied<p>Shown to strangers.",
        "<title>FileNotFoundException</title><p>Signals that a file was not found.",
        "<h1>如何解决页面不存在的问题</h1><p>先检查链接。",
        "",
    ],
)
def test_a_page_about_missing_pages_is_not_one(read, markup):
    assert not read(markup).not_found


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
