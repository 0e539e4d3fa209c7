"""Crawling again: what changes, what leaves, and what the guard holds."""

import itertools
import zlib

import pytest

from engine.store.tables import crawl as tables
from tests.support.website import Reply, links, many_pages, redirect, urlset


def with_etags(site):
    """Make a site answer conditional requests."""
    pages = site.pages

    def answer(seen):
        if (text := pages.get(seen.path)) is None:
            return None
        etag = f'"{zlib.crc32(text.encode())}"'
        return Reply("", 304) if seen.headers["If-None-Match"] == etag else Reply(text, headers={"ETag": etag})

    site.pages = {"*": answer}
    return pages


def last_run(orbweave):
    return orbweave.json("status")["sites"][0]["last_run"]


def test_a_change_below_an_unchanged_home_page_is_found(website, orbweave):
    site = website(many_pages(3))
    pages = with_etags(site)
    orbweave.crawl(site)
    pages |= {"/p1": "fresh" + links("/new"), "/new": "newborn"}
    site.requests.clear()
    orbweave.crawl(site)
    assert sorted(seen.path for seen in site.requests if seen.status == 200) == ["/new", "/p1"]
    assert (orbweave.paths("fresh"), orbweave.paths("word1"), orbweave.paths("newborn")) == (["/p1"], [], ["/new"])
    assert [last_run(orbweave)[name] for name in ("visited", "added", "changed", "removed")] == [5, 1, 1, 0]
    assert [seen.outcome for seen in orbweave.why(site.url).visits] == ["unchanged", "changed"]


def test_the_refresh_visits_what_is_due_and_what_that_reveals(website, orbweave):
    site = website({"/": "home" + links("/a"), "/a": "a" + links("/deep"), "/deep": "deep", "/new": "newborn"})
    orbweave.crawl(site)
    site.pages["/"] += links("/new")
    site.requests.clear()
    orbweave.travel(days=0.7)
    orbweave.crawl()
    assert site.fetched() == ["/", "/new"]


def test_a_sitemaps_date_makes_a_page_due(website, orbweave):
    site = website({"/": links("/a"), "/a": "a" + links("/deep"), "/deep": "stale"})
    entry = f"<urlset><url><loc>{site.at('/deep')}</loc><lastmod>%s</lastmod></url></urlset>"
    site.pages["/sitemap.xml"] = entry % "2001-01-01"
    orbweave.crawl(site, min_interval="1h")
    site.pages |= {"/sitemap.xml": entry % orbweave.why(site.url).next_visit, "/deep": "fresh"}
    orbweave.travel(days=0.7)
    orbweave.crawl()
    assert orbweave.paths("fresh") == ["/deep"]
    assert site.fetched().count("/a") == 1


@pytest.mark.parametrize("outage", ["down", "5xx", "silent"])
def test_an_outage_loses_no_page_and_is_given_up(website, orbweave, outage):
    site = website(many_pages(100))
    orbweave.crawl(site)
    site.requests.clear()
    site.pages = {
        "/robots.txt": "",
        "/sitemap.xml": None,
        "*": Reply("", 500) if outage == "5xx" else Reply("", delay=30),
    }
    if outage == "down":
        site.stop()
    orbweave.crawl(site, "-s", "DOWNLOAD_TIMEOUT=1", ok=False)
    assert orbweave.search().total == 101
    assert len(set(site.fetched())) < 60


def test_a_run_of_broken_pages_is_no_outage(website, orbweave):
    site = website(many_pages(60) | {f"/p{n}": Reply("", 500) for n in range(50)})
    orbweave.crawl(site)
    assert len(orbweave.paths("common")) == 10
    answer = orbweave.why(site.at("/p0"))
    assert (answer.reason, answer.visits[0].status) == ("http_error", 500)


def test_a_failing_hub_keeps_its_children_and_leaves_only_after_twenty_days(website, orbweave):
    site = website({"/": links("/hub"), "/hub": "hub" + links("/child"), "/child": "child"})
    orbweave.crawl(site)
    site.pages["/hub"] = Reply("", delay=10)
    orbweave.crawl(site, "-s", "DOWNLOAD_TIMEOUT=1.5")
    assert sorted(orbweave.paths()) == ["/", "/child", "/hub"]
    site.pages["/hub"] = Reply("", 500)
    for day, expected in [(10, ["/", "/child", "/hub"]), (21, ["/", "/child"])]:
        orbweave.travel(days=day)
        orbweave.crawl(site)
        assert sorted(orbweave.paths()) == expected


def test_evidence_removes_a_page_and_its_return_restores_it(website, either_backend):
    site, other = website(many_pages(8)), website({"/": "untouched"})
    either_backend.crawl(other)
    either_backend.crawl(site)
    site.pages |= {"/p0": None, "/p1": Reply("", 410), "/p2": "<meta name=robots content=noindex>common"}
    site.pages |= {"/robots.txt": "User-agent: *\nDisallow: /p3", "/": site.pages["/"].replace("/p4", "/p5")}
    either_backend.crawl(site)
    assert sorted(either_backend.paths("common")) == ["/p5", "/p6", "/p7"]
    expected = ["not_found", "not_found", "noindex", "robots", "orphaned"]
    assert either_backend.reasons(site, "/p0", "/p1", "/p2", "/p3", "/p4") == expected
    site.pages = many_pages(8)
    either_backend.crawl(site)
    assert len(either_backend.paths("common")) == 8
    assert (either_backend.paths("untouched"), other.fetched()) == (["/"], ["/"])


def test_a_304_that_brings_noindex_removes_the_page(website, orbweave):
    site = website({"/": links("/a"), "/a": Reply("apple", headers={"ETag": '"1"'})})
    orbweave.crawl(site)
    site.pages["/a"] = lambda seen: (
        Reply("", 304, {"X-Robots-Tag": "noindex"})
        if seen.headers["If-None-Match"]
        else Reply("apple", headers={"X-Robots-Tag": "noindex"})
    )
    orbweave.crawl(site)
    assert orbweave.paths("apple") == []


def test_mass_removal_is_held_until_the_operator_confirms(website, orbweave):
    site = website(many_pages(30))
    orbweave.crawl(site, name="shop")
    site.pages |= {f"/p{n}": None for n in range(20)} | {"/p29": "<meta name=robots content=noindex>", "/p28": "edited"}
    assert "20 changes held" in orbweave.run("crawl", "shop").stdout
    assert (len(orbweave.paths("common")), orbweave.paths("edited")) == (28, ["/p28"])
    assert "orbweave site confirm shop" in orbweave.run("status").stdout
    assert "guard holds" in orbweave.why(site.at("/p0")).message
    orbweave.run("site", "confirm", "shop")
    assert len(orbweave.paths("common")) == 8


def test_a_maintenance_page_is_held_until_three_days_agree(website, orbweave):
    site = website(many_pages(20))
    orbweave.crawl(site)
    site.pages = {
        "/robots.txt": "",
        "*": lambda seen: f"<title>{len(seen.path)}</title>Maintenance: {seen.path} is away. Request {id(seen):x}0",
    }
    for day, kept in [(0, 20), (1.1, 20), (2.2, 20), (3.1, 0)]:
        orbweave.travel(days=day)
        orbweave.crawl(site, ok=False)
        assert len(orbweave.paths("common")) == kept
        assert not orbweave.paths("maintenance")


def test_a_clock_on_pages_with_several_urls_is_no_outage(website, orbweave):
    seconds, news = itertools.count(), []

    def topic(seen):
        clock = "{}:{:02}".format(*divmod(next(seconds), 60))
        return f"<title>Board</title><p>It is now 9:0{clock}<p>Thoughts about {seen.path[1] * 5} {' '.join(news)}"

    pages = {f"/{name}?post={n}": topic for name in "abcde" for n in range(3)}
    site = website({"/": links(*pages), **pages})
    orbweave.crawl(site)
    news.append("reply")
    orbweave.crawl(site)
    assert orbweave.paths("reply")


def test_numbered_pages_that_turn_into_one_notice_are_held(website, orbweave):
    template = "<title>Shop</title>Welcome to the best shop in town. "
    pages = {f"/{n}": f"{template}Part {n} costs {n * 3}" for n in range(15)}
    site = website({"/": links(*pages), **pages})
    orbweave.crawl(site)
    site.pages |= dict.fromkeys(pages, f"{template}Back soon")
    orbweave.crawl(site, ok=False)
    assert len(orbweave.paths("costs")) == 15


def test_a_page_whose_links_turn_nofollow_is_not_said_to_have_none(website, orbweave):
    site = website({"/": "home" + links("/a", "/b"), "/a": "apple", "/b": "birch"})
    orbweave.crawl(site)
    site.pages["/"] = '<meta name="robots" content="nofollow">home' + links("/a")
    orbweave.crawl(site)
    assert [orbweave.why(site.at(path)).reason for path in ("/a", "/b")] == ["nofollow", "orphaned"]


def test_moved_pages_are_one_result_each_with_their_anchor_text(website, orbweave):
    site = website(many_pages(20))
    site.pages["/"] += ' <a href="/p1">pelican</a>'
    orbweave.crawl(site)
    for n in range(20):
        site.pages |= {f"/new{n}": site.pages[f"/p{n}"], f"/p{n}": redirect(f"/new{n}")}
    orbweave.crawl(site)
    assert sorted(orbweave.paths("common")) == sorted(f"/new{n}" for n in range(20))
    assert sorted(orbweave.paths("pelican")) == ["/", "/new1"]
    assert orbweave.why(site.at("/p1")).target == site.at("/new1")


def test_a_copy_stands_in_for_an_original_that_goes(website, orbweave):
    site = website({"/": links("/a", "/copy"), "/a": "the same text", "/copy": "the same text"})
    orbweave.crawl(site)
    assert (orbweave.paths("same"), orbweave.why(site.at("/copy")).target) == (["/a"], site.at("/a"))
    del site.pages["/a"]
    orbweave.crawl(site)
    assert orbweave.paths("same") == ["/copy"]
    assert [last_run(orbweave)[count] for count in ("added", "removed")] == [1, 1]


def test_a_mistyped_start_url_loses_nothing_and_a_right_one_moves_the_site(website, orbweave):
    old, new = website(many_pages(12)), website({})
    orbweave.crawl(old, name="docs")
    for typo in (old.url.replace("http:", "https:"), new.url):
        orbweave.crawl(typo, name="docs", yes="true", ok=False)
        assert [hit.url.startswith(old.url) for hit in orbweave.search().hits] == [True] * 13
    new.pages = old.pages
    orbweave.crawl(name="docs")
    assert [hit.url.startswith(new.url) for hit in orbweave.search().hits] == [True] * 13


def test_a_passing_redirect_to_a_maintenance_page_does_not_widen_the_scope(website, orbweave):
    site = website({"/docs/": "manual", "/sorry": "maintenance" + links("/blog"), "/blog": "blog"})
    orbweave.crawl(site.at("/docs/"))
    site.pages["/docs/"] = redirect("/sorry", 302)
    orbweave.crawl(site.at("/docs/"), ok=False)
    assert "/blog" not in site.fetched()
    assert orbweave.paths("maintenance") == []


def test_a_failing_page_that_nothing_links_to_does_not_keep_orphans(website, orbweave):
    site = website({"/": "home" + links("/a", "/bad"), "/a": "apple", "/bad": Reply("", 500)})
    orbweave.crawl(site)
    site.pages["/"] = "home"
    orbweave.crawl(site)
    assert orbweave.paths() == ["/"]


def test_a_page_that_closes_its_host_for_an_hour_starves_no_other(website, orbweave):
    site = website(many_pages(60) | {"/p0": Reply("", 503, {"Retry-After": 3600})})
    assert "asks us to come back" in orbweave.crawl(site, ok=False).stderr
    orbweave.crawl(site, ok=None)
    assert len(orbweave.paths("common")) == 59


def test_a_sitemap_that_turns_into_an_error_page_keeps_its_pages(website, orbweave):
    site = website({"/": "home", "/listed": "apple"})
    site.pages["/sitemap.xml"] = urlset(site.at("/listed"))
    orbweave.crawl(site)
    site.pages["/sitemap.xml"] = "<html><h1>Database error</h1>"
    orbweave.crawl(site)
    assert orbweave.paths("apple") == ["/listed"]


def test_short_runs_do_not_wear_a_broken_site_away(website, orbweave):
    site = website(many_pages(30))
    orbweave.crawl(site)
    site.pages = {"/": site.pages["/"]}
    for _ in range(3):
        orbweave.crawl(site, max_pages=10)
    assert len(orbweave.paths("common")) > 20


@pytest.mark.parametrize(
    "broken", [Reply("", 404), redirect("/sign-in"), "closed for works"], ids=["gone", "on", "alike"]
)
def test_a_move_to_urls_that_do_not_work_is_held_until_they_do(website, orbweave, broken):
    site = website(many_pages(12))
    orbweave.crawl(site)
    old = {f"/p{n}": site.pages[f"/p{n}"] for n in range(12)}
    site.pages |= {path: redirect(f"/new{path}", 301) for path in old}
    site.pages |= {f"/new{path}": broken for path in old} | {"/sign-in": "who are you"}
    orbweave.crawl(site)
    assert set(orbweave.paths("common")) == set(old)
    assert "The guard holds" in orbweave.why(site.at("/p0")).message
    site.pages |= {f"/new{path}": text for path, text in old.items()}
    orbweave.crawl(site)
    assert set(orbweave.paths("common")) == {f"/new{path}" for path in old}


def test_a_refresh_follows_a_page_that_moves_back(website, orbweave):
    site = website({"/": "home" + links("/first"), "/first": redirect("/second", 301), "/second": "apple"})
    orbweave.crawl(site)
    site.pages |= {"/first": "apple", "/second": redirect("/first", 301)}
    with orbweave.store() as store, store.write() as db:
        db.execute(tables.pages.update().where(tables.pages.c.url == site.at("/second")).values(next_visit=1))
    orbweave.crawl()
    assert orbweave.paths("apple") == ["/first"]


def test_a_sitemap_that_breaks_off_keeps_its_pages(website, orbweave):
    site = website({"/": "home", "/a": "apple", "/b": "banana"})
    whole = site.pages["/sitemap.xml"] = urlset(site.at("/a"), site.at("/b"))
    orbweave.crawl(site)
    site.pages["/sitemap.xml"] = whole[: whole.index(site.at("/b"))]
    orbweave.crawl(site)
    assert orbweave.paths("banana") == ["/b"]
    site.pages["/sitemap.xml"] = urlset(site.at("/a"))
    orbweave.crawl(site)
    assert orbweave.paths("banana") == []


def test_no_refresh_comes_back_sooner_than_the_host_has_asked(website, orbweave):
    site = website({"/": "home" + links("/busy"), "/busy": Reply("", 429, {"Retry-After": 5 * 86400})})
    orbweave.crawl(site, ok=None)
    site.pages["/busy"], asked = "patience", len(site.requests)
    orbweave.travel(4)
    orbweave.crawl()
    assert len(site.requests) == asked
    orbweave.travel(6)
    orbweave.crawl()
    assert orbweave.paths("patience") == ["/busy"]


def test_a_hub_that_answers_with_an_empty_body_keeps_its_text_and_its_children(website, orbweave):
    site = website({"/": "home" + links("/hub"), "/hub": "apple" + links("/child"), "/child": "banana"})
    orbweave.crawl(site)
    site.pages["/hub"] = Reply("\n")
    orbweave.crawl(site)
    assert (orbweave.paths("apple"), orbweave.paths("banana")) == (["/hub"], ["/child"])
