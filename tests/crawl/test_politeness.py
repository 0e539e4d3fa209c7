"""robots.txt, robots directives and pacing."""

from itertools import pairwise

import pytest

from tests.support.website import Reply, links, many_pages, redirect


def gaps(site):
    return [later.at - earlier.at for earlier, later in pairwise(site.requests)]


def test_robots_txt_as_people_write_it_is_obeyed_on_every_redirect_hop(website, orbweave):
    rules = "\ufeffUser-agent: *\r\nDisallow: /\r\n\r\nUSER-AGENT: OrbWeave/1.0\r\ndisallow: /secret\r\n"
    rules += "ALLOW: /secret/open\r\nDisallow: /*.tmp$\r\n"
    site = website(
        {
            "/robots.txt": redirect("/rules.txt"),
            "/rules.txt": rules,
            "/": links("/secret/a", "/secret/open", "/x.tmp", "/x.tmp.html", "/hop"),
            "/hop": redirect("/secret/b"),
            "*": lambda seen: f"text of {seen.path}" if seen.path != "/sitemap.xml" else None,
        }
    )
    orbweave.crawl(site)
    assert sorted(site.fetched()) == ["/", "/hop", "/rules.txt", "/secret/open", "/x.tmp.html"]
    assert "line 5: disallow: /secret" in orbweave.why(site.at("/secret/b")).message


@pytest.mark.parametrize("trouble", [Reply("", 503), Reply("", delay=5)], ids=["5xx", "timeout"])
def test_a_failing_robots_txt_fetches_nothing_and_removes_nothing(website, orbweave, trouble):
    site = website(many_pages(2) | {"/robots.txt": Reply("User-agent: *\nDisallow: /", 403)})
    orbweave.crawl(site)
    site.pages["/robots.txt"] = trouble
    site.requests.clear()
    assert "robots.txt can't be read" in orbweave.crawl(site, "-s", "DOWNLOAD_TIMEOUT=2", ok=False).stderr
    assert {seen.path for seen in site.requests} == {"/robots.txt"}
    assert len(orbweave.paths()) == 3
    assert "robots.txt can't be read" in orbweave.why(site.at("/p1")).message


def test_crawl_delay_slows_its_own_host_alone(website, orbweave):
    quick = website(many_pages(20))
    slow = website({"/robots.txt": "User-agent: *\nCrawl-delay: 2", "/": links(quick.url, "/a"), "/a": "apple"})
    orbweave.crawl(slow, hosts=f"127.0.0.1:{quick.port}", delay=0)
    assert min(gaps(slow)) >= 2
    assert len(orbweave.paths()) == 23
    assert sorted(gaps(quick))[10] < 2


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_waited_out_and_the_page_arrives(website, orbweave, status):
    replies = iter([Reply("", status, {"Retry-After": 1})] * 2)
    site = website({"/": links("/busy"), "/busy": lambda _: next(replies, "patience")})
    orbweave.crawl(site)
    tries = [seen.at for seen in site.requests if seen.path == "/busy"]
    assert len(tries) == 3
    assert min(later - earlier for earlier, later in pairwise(tries)) >= 1
    assert orbweave.paths("patience") == ["/busy"]


def test_a_host_that_is_not_loopback_by_name_is_asked_gently(website, orbweave):
    site = website(many_pages(1))
    orbweave.resolve({"docs.test": "127.0.0.1"})
    orbweave.crawl(f"docs.test:{site.port}")
    assert len(site.requests) == 5  # with robots.txt, the sitemap and the probe for a missing page
    assert site.requests[-1].at - site.requests[1].at > 1.5


def test_robots_directives_in_any_case_but_not_in_comments_or_for_others(website, orbweave):
    pages = {
        "/upper": '<META NAME="Robots" CONTENT="NOINDEX">word' + links("/behind-noindex"),
        "/none": '<meta name="robots" content="None">word' + links("/behind-none"),
        "/header": Reply("word header", headers={"X-Robots-Tag": "orbweave: NoIndex"}),
        "/nofollow": '<meta name="robots" content="nofollow">word one' + links("/behind-nofollow"),
        "/rel": 'word two <a rel="NoFollow" href="/behind-rel">x</a>',
        "/comment": '<!-- <meta name="robots" content="noindex"> -->word three',
        "/other": Reply(
            '<meta name="googlebot" content="noindex">word four', headers={"X-Robots-Tag": "bingbot: none"}
        ),
        "/quiet": '<meta name="robots" content="NOARCHIVE, nosnippet">word five',
    }
    site = website({"/": links(*pages), **pages, "/behind-noindex": "reached"})
    orbweave.crawl(site)
    assert sorted(orbweave.paths("word")) == ["/comment", "/nofollow", "/other", "/quiet", "/rel"]
    assert [path for path in site.fetched() if "behind" in path] == ["/behind-noindex"]
    assert orbweave.reasons(site, "/header", "/behind-rel") == ["noindex", "nofollow"]
    quiet = orbweave.search("five").hits[0]
    assert (quiet.snippet, quiet.archived) == ("", False)
