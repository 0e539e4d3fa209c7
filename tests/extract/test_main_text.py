"""What is cut from a page's text, and above all what is not."""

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
def test_the_frame_of_a_page_is_cut(read, frame):
    assert read(f"{frame}<div>{STORY}</div>").text == STORY


@pytest.mark.parametrize(
    "markup",
    [
        f"<article><header>{STORY}</header>More</article>",
        f"<main>More<aside>{STORY}</aside></main>",
        f'More<aside role="doc-footnote">{STORY}</aside>',
        f"<header><h1>Fruit</h1>{STORY}</header>More",
        f'More<div class="menu">{STORY} <a href="/order">Order</a></div>',
        f'More<div class="sidebar">{STORY}</div>',
        f'More<section id="cookies">{STORY}</section>',
        f'More<section id="footer"><h2>Footer</h2>{STORY}</section>',
        f"<p>More<nav>{MENU}<main>{STORY}</main>",
        f"<p>More<footer>{STORY * 50}",
        f'<nav><a href="/q">{STORY}</a></nav>',
        f"<main>Welcome</main><div>{STORY * 3}</div>",
        f"<h1>{STORY}</h1><main>{'More words. ' * 9}</main>",
        f"<header><h2>Fruit</h2>{STORY}</header>More",
        f"<main>{'More words. ' * 30}</main><section><h2>Care</h2>{STORY * 6}</section>",
        f'<body class="footer">More<form>{STORY}</form>',
    ],
)
def test_content_stays_where_markup_is_odd(read, markup):
    assert STORY in read(markup).text


def test_main_leaves_out_what_stands_beside_it(read):
    assert read(f"Sale!<div><div>Follow us</div><main>{STORY}</main></div>").text == STORY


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
        '<script src="/a.js"></script><div hidden>{}</div>',
        '<div hidden="until-found">{}</div>',
        '<button>More</button><div style="display:none">{}</div>',
        "<h3><button>More</button></h3><div hidden>{}</div>",
        '<script src="/a.js"></script><div class="bg-black"><p style="color:white">{}</p></div>',
        '<meta name="color-scheme" content="dark"><p style="color:white">{}</p>',
        '<style>:root {{color-scheme: dark}}</style><p style="color:white">{}</p>',
        '<link rel="stylesheet" href="/grid.css"><ul style="font-size:0"> <li>{}</ul>',
        '<div role="tabpanel" style="display:none">{}</div>',
        '<div class="accordion-body" style="display:none">{}</div>',
        '<button aria-controls="a">More</button><div id="a" style="display:none">{}</div>',
        '<script src="/a.js"></script><div id="a" style="display:none">{}</div>',
        '<h3 onclick="open(this)">Why?</h3><div style="display:none">{}</div>',
        '<script src="/a.js"></script><div style="opacity:0">{}</div>',
        '<style>.a {{display:none}} .a.on {{display:block}}</style><p class="a">{}</p>',
        '<style>@media print {{ .b {{color:red}} .a {{display:none}} }}</style><p class="a">{}</p>',
        '<div style="background:navy"><p style="color:white">{}</p></div>',
        '<link rel="stylesheet" href="/dark.css"><p style="color:white">{}</p>',
        '<ul style="font-size:0"><li class="column">{}</ul>',
        '<body style="display:none">{}',
    ],
)
def test_text_that_a_reader_can_unfold_is_ordinary(read, markup):
    page = read(markup.format(STORY))
    assert STORY in page.text
    assert not page.hidden_text
