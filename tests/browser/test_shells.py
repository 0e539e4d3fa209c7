"""Splash screens, as apps are built with them."""

import pytest

from engine.document import Resource
from engine.extract.html.page import read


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
