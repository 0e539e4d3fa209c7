"""Splash screens, as apps are built with them, and other pages that need a browser."""

import pytest

from crawler.rendering.renderer import wants_browser
from engine.document import Resource
from engine.extract.extraction import extract
from engine.extract.html.page import read
from engine.model import Fetched, Page
from engine.options import SiteOptions


@pytest.mark.parametrize(
    ("body", "is_shell"),
    [
        ('<div id="root"><img src="/logo.png" alt="Acme"></div>', True),
        ('<acme-root><img src="/wheel.gif"></acme-root>', True),
        ("<app-root><p>Loading Acme Portal</p></app-root>", True),
        ('<div id="app">Wird geladen…</div>', True),
        ('<div id="root"><p>正在加载资源<p>请耐心等待</div>', True),
        ('<div id="app"><div class="app-loading"><h1>Acme Admin</h1></div></div>', True),
        ('<noscript><iframe src="/count" height="0"></iframe></noscript>', True),
        ('<iframe src="/map"></iframe>', False),
        ('<div id="content"><img src="/pear.jpg" alt="A pear"></div>', False),
        ('<div id="app"><p class="downloading">Closed on Mondays.</p></div>', False),
        ('<div id="app"><a href="/more">Read on…</a></div>', False),
    ],
)
def test_a_splash_screen_is_a_shell(body, is_shell):
    markup = f'<body>{body}<script src="/app.js"></script>'.encode()
    resource = Resource("http://app.example/", markup, {"content-type": "text/html; charset=utf-8"})
    assert read(resource).needs_browser == is_shell


@pytest.mark.parametrize(
    ("control", "is_needed"),
    [
        ("<button>Load 20 more products…</button>", True),
        ('<a href="javascript:;">点击加载更多</a>', True),
        ('<a href="/page/2">Load more</a>', False),
        ("<button>Show more</button>", False),
        ("<button><span>Older posts</span></button>", True),
        ("<button>Menu</button><h2>More posts</h2>", False),
        ("Trucks load more coal.", False),
    ],
)
def test_a_button_that_loads_more_needs_a_browser_and_a_link_does_not(control, is_needed):
    markup = f'<p>A post<p>{control}<script src="/blog.js"></script>'.encode()
    resource = Resource("http://blog.example/", markup, {"content-type": "text/html; charset=utf-8"})
    assert read(resource).adds_text_later == is_needed


@pytest.mark.parametrize(
    ("write", "is_needed"),
    [
        ("menu.innerHTML = '&#9776;';", False),
        ('menu.innerHTML = "<i class=up></i> Top"\n  menu.hidden = false', False),
        ("list.textContent = 'An oasis';", True),
        ("list.textContent = '更多的内容';", True),
        ("list.innerHTML = '<li>' + entry + '</li>';", True),
        ("list.innerHTML = '<li>'\n  + entry;", True),
        ("menu.innerText = 'Top'; list.append(entry)", True),
    ],
)
def test_a_script_that_reacts_to_scrolling_needs_a_browser_only_if_it_writes_more_than_a_label(write, is_needed):
    markup = f"<meta charset=utf-8><p>{'A post. ' * 50}<script>addEventListener('scroll', () => {{ {write} }})</script>"
    resource = Resource("http://blog.example/", markup.encode(), {"content-type": "text/html"})
    page, options = Page(1, 1, 1, resource.url, "blog.example"), SiteOptions.parse({"url": resource.url})
    assert wants_browser(page, Fetched(resource, extract(resource)), options) == is_needed
