import csv
import io
import random
from datetime import UTC, datetime

import pytest

from engine.errors import BadInput
from engine.operate import reports
from engine.operate.reports.report_scope import parse_since
from tests.files.in_process import InProcess
from tests.support.website import Reply, Website, redirect

WORDS = random.Random(0).choices([f"word{number}" for number in range(500)], k=400)
LINKS = ["hub", "old", "moved", "ping", "essay", "essay-copy", "essay-draft", "untidy", "news", "retired", "unlinked"]


def page(title, body=""):
    return f"<!doctype html><title>{title}</title><h1>{title}</h1><p>{body}</p>"


def home(links):
    return page("Home", '<a href="/gone">=1+1</a>' + "".join(f'<a href="/{path}">{path}</a> ' for path in links))


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """A site with one of every fault, crawled before and after some changes."""
    site = Website(
        {
            "/": home(LINKS),
            "/hub": page("Hub", '<a href="/gone">lost</a> <a href="/error">failing</a>'),
            "/error": Reply("", 403),
            "/old": redirect("/older"),
            "/older": redirect("/nowhere"),
            "/moved": redirect("/hub"),
            "/ping": redirect("/pong"),
            "/pong": redirect("/ping"),
            "/essay": page("Essay", " ".join(WORDS)),
            "/essay-copy": page("Essay", " ".join(WORDS)),
            "/essay-draft": page("Essay", " ".join([*WORDS[:-1], "different"])),
            "/untidy": '<p id="x">one</b></p><p id="x">two</p>',
            "/news": page("News", "nothing yet"),
            "/retired": page("Retired"),
            "/unlinked": page("Unlinked"),
            "/listed": page("Listed", '<a href="/below">below</a>'),
            "/below": page("Below"),
        }
    )
    site.pages["/robots.txt"] = f"Sitemap: {site.at('/map.xml')}"
    site.pages["/map.xml"] = f"<urlset><url><loc>{site.at('/listed')}</loc></url></urlset>"
    orbweave = InProcess(tmp_path_factory.mktemp("home"))
    orbweave.crawl(site, name="faults")
    between = datetime.now(UTC).isoformat()
    site.pages |= {"/": home([*LINKS[:-1], "fresh"]), "/fresh": page("Fresh"), "/news": page("News", "at last")}
    site.pages["/retired"] = Reply("", 410)
    orbweave.crawl(name="faults")
    site.stop()
    orbweave.site, orbweave.between = site, between
    return orbweave


def rows(orbweave, website, name, *columns, **options):
    """Some columns of a report, with paths in place of URLs."""
    with orbweave.store() as store:
        table = reports.build(store, name, **options)
    picked = ([row[table.columns.index(column)] for column in columns] for row in table.rows)
    return [tuple(cell.replace(website.url, "/") if isinstance(cell, str) else cell for cell in row) for row in picked]


def test_broken_links_come_with_the_pages_that_hold_them(crawled):
    assert rows(crawled, crawled.site, "broken", "url", "problem", "ends_at", "found_on", "anchor_text") == [
        ("/error", "http_error", None, "/hub", "failing"),
        ("/gone", "not_found", None, "/", "=1+1"),
        ("/gone", "not_found", None, "/hub", "lost"),
        ("/old", "not_found", "/nowhere", "/", "old"),
        ("/ping", "redirect_loop", "/ping", "/", "ping"),
        ("/retired", "not_found", None, "/", "retired"),
    ]


def test_redirects_show_loops_and_then_the_longest_chains(crawled):
    assert rows(crawled, crawled.site, "redirects", "url", "hops", "outcome", "via", "ends_at") == [
        ("/ping", 2, "redirect_loop", "/pong", "/ping"),
        ("/pong", 2, "redirect_loop", "/ping", "/pong"),
        ("/old", 2, "not_found", "/older", "/nowhere"),
        ("/moved", 1, "indexed", "", "/hub"),
        ("/older", 1, "not_found", "", "/nowhere"),
    ]


def test_duplicates_are_exact_or_near(crawled):
    found = rows(crawled, crawled.site, "duplicates", "match", "url", "original")
    assert sorted(found) == [("exact", "/essay-copy", "/essay"), ("near", "/essay-draft", "/essay")]


def test_orphans_are_only_listed_or_no_longer_reached(crawled):
    found = rows(crawled, crawled.site, "orphans", "url", "problem")
    assert found == [("/below", "unreached"), ("/listed", "only_listed"), ("/unlinked", "removed")]


def test_html_problems(crawled):
    assert rows(crawled, crawled.site, "html", "url", "problem") == [
        ("/untidy", "missing title"),
        ("/untidy", "duplicate id: x"),
        ("/untidy", "parse error: line 1: </b> closes nothing"),
    ]


def test_a_quick_report_says_what_it_left_unchecked(crawled, monkeypatch):
    monkeypatch.setattr("engine.operate.reports.content.QUICK_HTML_BYTES", 1)
    with crawled.store() as store:
        assert "Only the first 1 " in reports.build(store, "html", quick=True).note
        assert reports.build(store, "html").note is None


def test_changes_since_a_time(crawled):
    assert sorted(rows(crawled, crawled.site, "changes", "change", "url", "reason", since=crawled.between)) == [
        ("added", "/fresh", None),
        ("changed", "/", None),
        ("changed", "/news", None),
        ("removed", "/retired", "not_found"),
        ("removed", "/unlinked", "orphaned"),
    ]
    assert rows(crawled, crawled.site, "changes", "url", since="2999-01-01") == []


def test_since_is_a_date_or_a_span():
    assert parse_since("2d", 200_000) == 200_000 - 2 * 86_400
    assert parse_since("1970-01-02T00:00Z", 0) == 86_400
    for typed in ("01/02/2026", "7", "7y", "2026-02-30"):
        with pytest.raises(BadInput, match="Write a date like"):
            parse_since(typed, 0)


def test_the_command_prints_an_overview_json_and_csv(crawled):
    overview = crawled.run("report").stdout
    assert all(report.title in overview for report in reports.REPORTS.values())
    assert "… and 3 more: orbweave report broken" in overview
    table = crawled.json("report", "broken", "--limit", 1)
    assert (table["total"], [row["status"] for row in table["rows"]]) == (6, [403])
    sheet = list(csv.DictReader(io.StringIO(crawled.run("report", "broken", "--csv").stdout)))
    assert sheet[1]["anchor_text"] == "'=1+1"
    assert "Did you mean 'broken'" in crawled.run("report", "borken", ok=False).stderr


def test_broken_links_fail_ci_even_while_the_guard_holds_their_removal(website, orbweave):
    assert "no link was checked" in orbweave.run("report", "--fail-on-broken", ok=False).stderr
    site = website({f"/{number}": page(f"Page {number}") for number in range(15)})
    site.pages["/"] = page("Home", " ".join(f'<a href="{path}">next</a>' for path in site.pages))
    orbweave.crawl(site)
    assert "Broken links: none" in orbweave.run("report", "broken", "--fail-on-broken").stdout

    site.pages = {"/": site.pages["/"]}
    orbweave.crawl(site, ok=None)
    assert len(orbweave.paths()) == 16
    assert "Broken links: 15" in orbweave.run("report", "broken", "--fail-on-broken", ok=False).stderr


def test_a_link_that_breaks_on_another_site_and_a_lost_start_page_are_broken(website, orbweave):
    site = website({"/a/": page("A", '<a href="/b/">B</a>')})
    orbweave.run("site", "import", "-", stdin=f"url,name\n{site.url}{{a..b}}/,{{a..b}}\n")
    orbweave.crawl(ok=None)
    assert rows(orbweave, site, "broken", "site", "url", "found_on") == [("a", "/b/", "/a/"), ("b", "/b/", None)]
    assert rows(orbweave, site, "broken", "site", site="b") == [("b",)]
