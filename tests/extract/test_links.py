"""Where a page points, and what it asks of robots."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from engine.document import LinkFlag
from engine.extract.links import MAX_ANCHOR_LENGTH, MAX_LINKS, Links
from engine.urls import resolve

MAIN, EMBED = LinkFlag.MAIN, LinkFlag.EMBED
UNFOLLOWED = LinkFlag.NOFOLLOW | LinkFlag.UNFOLLOWED


def links(document):
    return {link.url.removeprefix("http://site.test"): (link.text, link.flags) for link in document.links}


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (f'<!--{"x" * 5000}--><base href="/other/"><a href="a">A</a>', {"/other/a": ("A", MAIN)}),
        ('<!-- <base href="/other/"> --><a href="a">A</a>', {"/docs/a": ("A", MAIN)}),
        ('<a href="http://[oops">X</a><a href="file:///etc/passwd">Y</a><a href=" /a\n">A</a>', {"/a": ("A", MAIN)}),
        ('<a href="#top">X</a><a href="page.html#top">Y</a><a href="">Z</a><a href>W</a>', {}),
        ('<a href="#/guide">Guide</a>', {"/docs/page.html#/guide": ("Guide", MAIN)}),
        ('<a href="?page=2">Next</a>', {"/docs/page.html?page=2": ("Next", MAIN)}),
        ('<a href="/a#1">One</a><a href="/a#2">Two</a><a href="../a">One</a>', {"/a": ("One\nTwo", MAIN)}),
        ('<a href="/a"><h3>Card</h3><p>text</p></a>', {"/a": ("Card text", MAIN)}),
        ('<nav><a href="/a">A</a><a href="/b">B</a></nav><a href="/b">B</a>', {"/a": ("A", 0), "/b": ("B", MAIN)}),
        ('<frameset><frame src="/a"></frameset>', {"/a": ("", LinkFlag.FRAME)}),
        ('<iframe src="/a" title="Map"></iframe>', {"/a": ("Map", LinkFlag.FRAME)}),
        ('<map><area href="/a" alt="North"></map>', {"/a": ("North", MAIN)}),
        ('Text<noscript><a href="/a">Plain version</a></noscript>', {"/a": ("Plain version", MAIN)}),
        ('<a href="/a"><img src="/i.png" width="16" alt="Home"></a>', {"/a": ("Home", MAIN)}),
        ('<link rel="next" href="/2"><link rel="stylesheet" href="/s.css">', {"/2": ("", 0)}),
        ('<link rel="alternate" type="application/atom+xml" href="/f">', {"/f": ("", LinkFlag.FEED)}),
        ('<object data="/a.pdf"></object><embed src="/b.swf">', {"/a.pdf": ("", MAIN | LinkFlag.FRAME)}),
        ('<a rel="NoFollow" href="/a">A</a>', {"/a": ("", MAIN | UNFOLLOWED)}),
        ('<a rel="ugc" href="/a">A</a>', {"/a": ("", MAIN | LinkFlag.NOFOLLOW)}),
        ('<a rel="nofollow" href="/a">Spam</a><a href="/a">Fine</a>', {"/a": ("Fine", MAIN)}),
        (
            '<figure><img src="/i.png" alt="A pear"><figcaption>In May</figcaption></figure>',
            {"/i.png": ("A pear\nIn May", MAIN | EMBED)},
        ),
        ('<a href="/i.png">Big</a><img src="/i.png" alt="Pear">', {"/i.png": ("Big\nPear", MAIN)}),
        ('<img src="/a.png" alt=""><img src="/b.png" height="1"><img src="data:image/png,x" alt="X">', {}),
        ('<img src="/wait.gif" data-src="/i.png" width="10%">', {"/i.png": ("", MAIN | EMBED)}),
        ('<video title="Talk"><source src="/v.webm"></video>', {"/v.webm": ("Talk", MAIN | EMBED)}),
    ],
)
def test_links(read, markup, expected):
    assert links(read(markup)) == expected


def test_a_query_is_encoded_as_its_page_is(read):
    page = read('<meta charset="gbk"><a href="/find?q=中文">查找</a>'.encode("gbk"))
    assert list(links(page)) == ["/find?q=%D6%D0%CE%C4"]


def test_links_and_their_text_are_limited(read):
    page = read(f"<a href=/long>{'word ' * 500}</a>" + "".join(f"<a href=/{n}>x</a>" for n in range(MAX_LINKS + 5)))
    assert (len(page.links), page.omissions) == (MAX_LINKS, ["Only its first 50,000 links were read."])
    assert len(page.links[0].text) == MAX_ANCHOR_LENGTH


@given(
    st.sampled_from(
        ["http://h/", "http://h/a/b/c?q=/x", "https://h:8/a/b/", "http://h/a/b#/route/x", "http://h/a//b/"]
    ),
    st.lists(st.sampled_from(["../", "./", "/", "x", "?", ";", "http:", "//g", "\\", "#/r", " "]), min_size=1).map(
        "".join
    ),
)
@example("http://h/a/b/c?q=/x", "../ x")
@example("http://h/a/b/c?q=/x", ";")
@example("http://h/a/b/c", "../../x/y.html")
@example("http://h/a/b/c", "../../../x/")
@example("http://h/a/b/c", "x/../y")
@example("http://h" + "/a" * 20, "../" * 12 + "x")
@example("http://h" + "/a" * 20, "/x")
def test_the_cache_never_changes_where_a_link_leads(base, href):
    assert Links(base).resolve(href) == (resolve(base, href) if href.strip() else None)


@pytest.mark.parametrize(
    ("markup", "replaces"),
    [
        ('<meta http-equiv="refresh" content="0; url=/new">', True),
        ("""<META CONTENT="2;URL='/new'" HTTP-EQUIV="Refresh">""", True),
        ('<meta http-equiv="refresh" content="0,/new">', True),
        ('<meta http-equiv="refresh" content="600; url=/new">', False),
        ('<noscript><meta http-equiv="refresh" content="0; url=/new"></noscript>', False),
        ('<script>location.replace("/new")</script>', False),
    ],
)
def test_only_a_prompt_refresh_replaces_the_page(read, markup, replaces):
    page = read(markup)
    assert page.refresh == ("http://site.test/new" if replaces else None)
    assert links(page) == {"/new": ("", LinkFlag.REDIRECT if replaces else 0)}


@pytest.mark.parametrize("content", ["3", "0; url=page.html", "0; url=javascript:go()", "soon"])
def test_a_refresh_that_leads_nowhere_else_is_ignored(read, content):
    page = read(f'<meta http-equiv="refresh" content="{content}">')
    assert (page.refresh, page.links) == (None, [])


def test_canonicals(read):
    page = read('<link rel="Canonical" href="../best">')
    assert (page.canonical, links(page)) == ("http://site.test/best", {"/best": ("", LinkFlag.CANONICAL)})
    assert read('<link rel="canonical" href="http://[oops">').canonical is None
    assert read('<link rel="canonical" href="/a"><link rel="canonical" href="/b">').canonical is None
    text = read("Words", "text/plain", headers={"link": '</s.css>; rel=preload, </best>; rel="canonical"'})
    assert (text.canonical, links(text)) == (page.canonical, links(page))


def obeyed(document):
    asked = {name for name in ("noindex", "noarchive", "nosnippet") if getattr(document, name)}
    return asked | ({"nofollow"} if document.links[0].flags & LinkFlag.UNFOLLOWED else set())


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ('<META NAME="Robots" CONTENT="NOINDEX">', {"noindex"}),
        ('<meta name="robots" content="none">', {"noindex", "nofollow"}),
        ('<meta name="Orbweave" content="noarchive nosnippet,nofollow">', {"noarchive", "nosnippet", "nofollow"}),
        ('<meta name="robots" content="all"><meta name="robots" content="noindex">', {"noindex"}),
        ('<meta name="robots" content="max-image-preview: none, max-snippet:0">', {"nosnippet"}),
        ('<meta name="googlebot" content="noindex">', set()),
        ('<!-- <meta name="robots" content="noindex"> -->', set()),
    ],
)
def test_meta_robots(read, head, expected):
    assert obeyed(read(f'{head}<a href="/a">A</a>')) == expected


@pytest.mark.parametrize("content_type", ["text/html", "text/markdown"])
@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("NoIndex, NoFollow", {"noindex", "nofollow"}),
        ("ORBWEAVE: none", {"noindex", "nofollow"}),
        ("googlebot: noindex, nofollow", set()),
        ("googlebot: noindex\nnoarchive", {"noarchive"}),
        ("otherbot: noindex, orbweave: nosnippet", {"nosnippet"}),
        ("max-snippet: 20, unavailable_after: Friday, 25 Jun 2100 15:00:00 GMT, noarchive", {"noarchive"}),
    ],
)
def test_x_robots_tag(read, content_type, header, expected):
    assert obeyed(read('<a href="/a">A</a>', content_type, headers={"x-robots-tag": header})) == expected
