"""How a page's text is divided into main text and text of low weight."""

import pytest

STORY = "Quinces ripen late in the autumn."
MENU = '<a href="/a">Home</a> <a href="/b">About</a>'


@pytest.mark.parametrize(
    "frame",
    [
        f"<nav>{MENU}</nav>",
        "<header>The Orchard Times</header>",
        "<footer>All rights reserved</footer>",
        "<aside>Popular this week</aside>",
        '<div role="contentinfo">All rights reserved</div>',
        '<div id="footer">All rights reserved</div>',
        '<div class="printfooter">Retrieved from this address</div>',
        f'<ul class="wide main-menu">{MENU}</ul>',
        '<div class="cookie-banner">We use cookies to improve your experience. <button>Accept</button></div>',
        '<div class="ad">Buy ladders</div>',
    ],
)
def test_what_stands_around_the_main_text_is_side_text(read, frame):
    page = read(f"{frame}<div>{STORY}</div>")
    assert (page.text, page.side_text) == (STORY, read(frame).text)


@pytest.mark.parametrize(
    "markup",
    [
        f"<article><header>{STORY}</header>More</article>",
        f"<main>More<aside>{STORY}</aside></main>",
        f"<header><h1>Fruit</h1>{STORY}</header>More",
        f'More<div class="menu">{STORY} <a href="/order">Order</a></div>',
        f'More<div class="sidebar">{STORY}</div>',
        f'More<section id="cookies">{STORY}</section>',
        f"<p>More<nav>{MENU}<main>{STORY}</main>",
        f"<p>More<footer>{STORY * 50}",
        f'<nav><a href="/q">{STORY}</a></nav>',
        f"<main>Welcome</main><div>{STORY * 3}</div>",
        f"<h1>{STORY}</h1><main>{'More words. ' * 9}</main>",
        f'<body class="footer">More<form>{STORY}</form>',
    ],
)
def test_content_stays_where_markup_is_odd(read, markup):
    assert STORY in read(markup).text


def test_what_stands_beside_main_is_side_text(read):
    page = read(f"Sale!<div><div>Follow us</div><main>{STORY}</main><!-- note --><p>A <b>re</b>ply</div>")
    assert (page.text, page.side_text) == (STORY, "Sale!\nFollow us\nA reply\nre ply")


def test_what_a_button_or_a_read_only_field_shows_is_side_text(read):
    fields = ["type=submit value=Order", "readonly value=PEAR10", "type=hidden readonly value=token", "value=typed"]
    assert read(STORY + "".join(f"<input {field}>" for field in fields)).side_text == "Order\nPEAR10"


def test_text_marked_nosnippet_is_set_apart_unless_it_is_the_page(read):
    page = read(f"<p>{STORY} <span data-nosnippet>Spoiler</span><footer>Us <i data-nosnippet>Phone</i></footer>")
    assert (page.text, page.side_text, page.nosnippet_text, page.nosnippet) == (STORY, "Us", "Spoiler\nPhone", False)
    page = read(f"<h1>Fruit</h1><div data-nosnippet>{STORY * 50}</div>")
    assert (page.text, page.nosnippet) == (f"Fruit\n{STORY * 50}", True)


def test_drop_and_keep_leave_text_out_of_every_field(read):
    page = f"<nav>Menu</nav><main>{STORY}</main><p hidden>Draft</p><p data-nosnippet>Spoiler"
    for selected in (read(page, keep="main"), read(page, drop="nav, p")):
        assert (selected.text, selected.side_text, selected.hidden_text, selected.nosnippet_text) == (STORY, "", "", "")


def test_the_sites_own_selectors_win(read):
    page = f'<p>Intro<nav class="story">{STORY}<i class="share">Share</i></nav>'
    assert read(page, keep=".story", drop=".share").text == STORY
    assert read(page, keep=".absent").text == "Intro"
    assert read(page, keep="body").text == f"Intro\n{STORY}Share"
    assert read(f"<p class=x>One<p>{STORY}<p class=x>Two", keep=".x").text == "One\nTwo"


@pytest.mark.parametrize(
    "markup",
    [
        '<div style="display: none">{}</div>',
        '<div style="DISPLAY:NONE !important">{}</div><script src="/count.js"></script>',
        '<div style="visibility:hidden">{}</div>',
        "<div hidden>{}</div>",
        '<link rel="stylesheet" href="/a.css"><p style="font-size:0">{}</p>',
        '<p style="color:#fff">{}</p>',
        '<div style="background:#000"><span style="color: rgb(1, 1, 1)">{}</span></div>',
        '<body bgcolor="#FFFFFF"><font color="white">{}</font>',
        '<p style="position:absolute; left:-9999px">{}</p>',
        '<p style="font-size:0">{}</p>',
        '<div style="height:0;overflow:hidden">{}</div>',
        '<style>/* a */ .seo, .x {{ display: none }}</style><p class="seo">{}</p>',
    ],
)
def test_text_that_nobody_can_see_is_set_apart(read, markup):
    page = read(markup.format("cheap pills") + f"<p>{STORY}")
    assert (page.text, page.hidden_text) == (STORY, "cheap pills")


@pytest.mark.parametrize(
    "markup",
    [
        "<details><summary>More</summary>{}</details>",
        '<div hidden="until-found">{}</div>',
        '<div role="tabpanel" style="display:none">{}</div>',
        '<style>.a {{display:none}} .a.on {{display:block}}</style><p class="a">{}</p>',
        '<style>@media print {{ .b {{color:red}} .a {{display:none}} }}</style><p class="a">{}</p>',
        '<div style="background:navy"><p style="color:white">{}</p></div>',
        '<link rel="stylesheet" href="/dark.css"><p style="color:white">{}</p>',
        '<ul style="font-size:0"><li class="column">{}</ul>',
        '<div style="display:none"><h1>Fruit</h1>{}</div>',
        '<body style="display:none">{}',
    ],
)
def test_text_that_is_likely_to_be_shown_is_main_text(read, markup):
    page = read(markup.format(STORY) + "<p>More")
    assert STORY in page.text
    assert not page.hidden_text


def test_a_page_that_hides_all_its_text_until_it_has_loaded_keeps_it(read):
    assert read(f'<div id="app" hidden>{STORY}</div>').text == STORY
