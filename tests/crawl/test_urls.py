"""URL identity, scope patterns and options."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.crawl.scope import Scope
from engine.errors import BadInput
from engine.extract.links import Links
from engine.model import Site
from engine.options import SiteOptions
from engine.urls import host_of, parse_url, resolve, url_key

PIECES = [
    "http://",
    "https://",
    "//",
    "/",
    "\\",
    ".",
    "..",
    "%2e",
    "%",
    "%zz",
    "?",
    "#",
    "#/",
    "&",
    "=",
    ":",
    "@",
    ":80",
]
PIECES += ["[", "]", "a", "B", "中", " ", "\t", "\0", "\ud800", "utm_a=1", "xn--", "file:", ";jsessionid=1"]
hrefs = st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | st.text(max_size=30)


@given(hrefs, st.sampled_from(["utf-8", "gbk"]))
def test_any_href_resolves_to_a_stable_ascii_http_url_or_to_none(href, encoding):
    if url := resolve("https://a.test/docs/page?x=1", href, encoding):
        assert url.startswith(("http://", "https://"))
        assert url.isascii() and url.isprintable() and " " not in url
        assert "@" not in host_of(url)
        assert url_key(resolve("", url)) == url_key(url)


@given(st.lists(st.sampled_from(["/", "a", "Z", ".", "..", "~", "-", "_", "0"]), max_size=8).map("".join))
def test_plain_urls_take_a_shortcut_to_the_same_result(path):
    for href in (f"/x{path}", f"x{path}"):
        short = Links("http://a.test:8001/docs/page").resolve(href)
        assert short == resolve("HTTP://A.test:8001/docs/page?", f"{href}#top")
        assert url_key(short) == url_key(f"{short}?")


@given(hrefs)
def test_a_typed_url_is_understood_or_refused(text):
    try:
        url = parse_url(text)
    except BadInput as error:
        assert "URL" in str(error)
    else:
        assert parse_url(url) == url


@pytest.mark.parametrize(
    "spelling",
    [
        "https://A.test/a/b?x=1&y=2",
        "http://a.test:80/a//b?y=2&x=1#top",
        "https://a.test:443/a/./c/../%62?x=1&utm_medium=mail&y=2",
        "http://a.test/../a/%2E%2E/a/b;jsessionid=77?x=1&y=2&PHPSESSID=abc",
        " http://user@a.test\\a\\b?x=1&y=2\n",
    ],
)
def test_spellings_of_one_page(spelling):
    assert url_key(resolve("", spelling)) == url_key("http://a.test/a/b?x=1&y=2")


def test_a_section_of_a_route_is_that_route():
    assert resolve("http://a.test/", "#/guide#install") == "http://a.test/#/guide"


def test_the_orders_of_a_directory_listing_are_that_listing():
    for query in ("?C=N;O=D", "?C=S&O=A"):
        assert resolve("http://a.test/pub/", query) == "http://a.test/pub/"
        assert resolve("http://a.test/chart", query) == f"http://a.test/chart{query}"


def test_different_pages():
    paths = ["/a", "/A", "/a/", "/a?x=1", "/a?x=2", "/a?sid=12", "/a#/route", "/a%2Fb", "/a/b", ":81/a"]
    assert len({url_key(resolve("", f"http://a.test{path}")) for path in paths}) == len(paths)


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.org", "https://example.org/"),
        ("localhost:8000/docs", "http://localhost:8000/docs"),
        ("HTTP://例子.test/文", "http://xn--fsqu00a.test/%E6%96%87"),
    ],
)
def test_typed_urls(typed, url):
    assert parse_url(typed) == url


@pytest.mark.parametrize(
    ("options", "inside", "outside"),
    [
        ({}, "http://a.test/docs/x", "https://a.test/docs2/x"),
        ({"include": "/blog/, /docs/"}, "https://a.test/blog/x", "https://a.test/shop/x"),
        ({"exclude": "^/docs/old"}, "https://a.test/docs/new/docs/old", "https://a.test/docs/old/x"),
        ({"exclude": "*.pdf$"}, "https://a.test/docs/a.pdf.html", "https://a.test/docs/a.pdf"),
        ({"exclude": "/旧/*?print"}, "https://a.test/docs/%E6%97%A7/a", "https://a.test/docs/%E6%97%A7/a?print=1"),
        ({"hosts": "*.b.test"}, "https://www.b.test/x", "https://notb.test/x"),
        ({"hosts": "b.test:81"}, "http://b.test:81/x", "http://b.test:82/x"),
    ],
)
def test_scope(options, inside, outside):
    scope = Scope(Site(1, "docs", SiteOptions.parse({"url": "https://a.test/docs/index.html", **options})))
    assert scope.refusal(inside) is None
    assert scope.refusal(outside)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": "nan"}, "weight=nan"),
        ({"url": "ftp://a.test/"}, "only http and https"),
        ({"url": "https://me:hunter2@a.test/"}, "can't hold a user name or password"),
        ({"render": "sometimes"}, "'auto', 'always' or 'never'"),
        ({"keep": "main >"}, "CSS selector"),
        ({"exclude": r"\.pdf$"}, "not a regular expression"),
        ({"min_interval": "90d"}, "longer than max_interval"),
        ({"max_pages": 5}, "an option of one run"),
        ({"auth": "basic"}, "needs auth_secret_env"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(BadInput, match=message) as error:
        SiteOptions.parse({"url": "a.test", **options})
    assert "hunter2" not in str(error.value)
