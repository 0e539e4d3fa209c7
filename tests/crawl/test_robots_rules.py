"""RFC 9309, and pacing, as tables."""

import pytest

from engine.crawl.host_pace import Pace, retry_after
from engine.crawl.robots import parse_robots


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("Disallow:", "/a", True),
        ("Disallow: /a # why", "/about", False),
        ("Disallow: /a", "/A", True),
        ("Disallow: /a\nAllow: /a", "/a", True),
        ("Allow: /a\nDisallow: /a/b", "/a/b", False),
        ("Disallow: /\nAllow: /$", "/", True),
        ("Disallow: /\nAllow: /$", "/a", False),
        ("Disallow: /*/x*.gif$", "/a/x1.gif.gif", False),
        ("Disallow: /*/x*.gif$", "/a/x1.gif?v=1", True),
        ("Disallow: /*?", "/a?b", False),
        ("Disallow: /文", "/%e6%96%87", False),
        ("Disallow: /%62", "/b", False),
        ("Disallow: /a%2Fb", "/a/b", True),
        ("Disallow: /a-%2A", "/a-*", False),
        ("Disallow: /a-%2A", "/a-b", True),
        ("Disallow: /", "/robots.txt", True),
        ("Disallow: /" + "*a" * 200 + "b", "/" + "a" * 2000, True),
        ("Disallow: /\n\nUser-agent: orbweave", "/a", True),
        ("Disallow: /\nUser-agent: orb\nAllow: /", "/a", False),
        ("Allow: /\nUser-agent: other\nSitemap: /s\nUser-agent: Orbweave\nDisallow: /a", "/a", False),
        (
            "\rUser-agent: orbweave\rDisallow: /b\rUser-agent: other\rAllow: /\rUser-agent: orbweave\rDisallow: /a",
            "/b",
            False,
        ),
    ],
    ids=lambda value: str(value)[:40],
)
def test_rules(rules, path, allowed):
    robots = parse_robots(f"User-agent: *\n{rules}".encode())
    assert (robots.blocking_line(f"http://a.test{path}") is None) == allowed


@pytest.mark.parametrize(
    ("robots", "path", "allowed"),
    [
        ("User-agent: *\nDisallow: /内部".encode("gbk"), "/%C4%DA%B2%BF/a", False),
        ("User-agent: *\nDisallow: /privé".encode("latin-1"), "/priv%e9", False),
        ("User-agent: *\nDisallow: /privé".encode("latin-1"), "/priv%e8", True),
        ("\ufeffUser-agent: *\nDisallow: /à".encode(), "/%C3%A0", False),
        (b"User agent: *\nDisallow: /a", "/a", False),
        (b"useragent: Orbweave/1\nDissallow: /a", "/a", False),
        (b"User-agent *\nDisallow\t/a # why", "/a", False),
        (b"User-agent: *\nDisallow /a please", "/a", True),
        (b"User-agent: *\nDisallow: /\nAllow: /a/index.html", "/a/", True),
        (b"User-agent: *\nDisallow: /\nAllow: /a/index.html", "/a/b", False),
    ],
)
def test_a_sloppy_file_is_read_as_google_reads_it(robots, path, allowed):
    assert (parse_robots(robots).blocking_line(f"http://a.test{path}") is None) == allowed


def test_pace_follows_latency_and_errors_and_never_undercuts_crawl_delay():
    pace = Pace(gentle=True)
    calm = pace.gap
    pace.answered(5.0)
    slow = pace.gap
    pace.failed(overloaded=False)
    assert 1 <= calm < slow < pace.gap
    for _ in range(20):
        pace.answered(0.1)
    assert pace.gap == calm
    assert Pace(gentle=False, delay=0, crawl_delay=2).gap == 2
    assert Pace(gentle=False).gap == 0


@pytest.mark.parametrize(
    ("header", "seconds"), [("120", 120), ("Thu, 01 Jan 1970 00:01:00 GMT", 50), ("soon", None), ("-1", None)]
)
def test_retry_after(header, seconds):
    assert retry_after(header, now=10) == seconds
