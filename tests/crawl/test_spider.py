"""`scrapy crawl site`, its options, and bad input."""

import json
import socket
import threading

import pytest

from benchmarks.servers import wait_until
from tests.support.website import Reply, links, many_pages

CHAIN = {"/": "zero" + links("/1"), "/1": "one" + links("/2"), "/2": "two" + links("/3"), "/3": "three"}


def test_a_crawl_finds_pages_by_stems_chinese_and_anchor_text(website, either_backend):
    site = website(
        {
            "/": '<a href="/p">refund policy</a>' + links("/zh"),
            "/p": "<h1>Money back</h1> We are returning payments.",
            "/zh": "<title>说明</title>档案管理系统",
        }
    )
    either_backend.crawl(site)
    assert "/p" in either_backend.paths("refund")
    assert either_backend.paths("returns payment") == ["/p"]
    assert either_backend.paths("档案") == ["/zh"]


def test_a_weight_takes_effect_without_a_crawl_and_removal_erases_a_site(website, either_backend):
    first, second = website({"/": "green tea leaves"}), website({"/": "black tea tannin"})
    either_backend.crawl(first, name="first", weight=2)
    either_backend.crawl(second, name="second")
    assert [hit.site for hit in either_backend.search("tea").hits] == ["first", "second"]
    first.stop()
    either_backend.run("site", "set", "first", "--weight", "0.5")
    assert [hit.site for hit in either_backend.search("tea").hits] == ["second", "first"]

    either_backend.run("site", "remove", "second")
    assert [hit.site for hit in either_backend.search("").hits] == ["first"]
    files = [path for path in either_backend.home.rglob("*") if path.is_file()]
    assert [
        path for path in files if f":{second.port}".encode() in path.read_bytes() or b"tannin" in path.read_bytes()
    ] == []


def test_the_scope_is_the_start_pages_host_port_and_folder(website, orbweave):
    other = website({"/docs/": "elsewhere"})
    site = website(
        {
            "/docs/": links("a", "/blog/", "/docs-old/", other.at("/docs/"), "private/x", "big.zip"),
            "/docs/a": "inside",
        }
    )
    orbweave.crawl(site.at("/docs/"), exclude="/private/,*.zip$")
    assert sorted(site.fetched()) == ["/docs/", "/docs/a"]
    assert other.requests == []
    assert "outside the folder /docs/" in orbweave.why(site.at("/blog/")).message
    assert "exclude=/private/" in orbweave.why(site.at("/docs/private/x")).message
    assert "not one of the site's hosts" in orbweave.why(other.at("/docs/")).message


def test_depth_is_remembered_and_can_be_raised_and_lowered(website, orbweave):
    site = website(CHAIN)
    orbweave.crawl(site, depth=0, name="chain")
    assert [seen.path for seen in site.requests] == ["/robots.txt", "/"]
    orbweave.crawl(name="chain", depth=2)
    assert sorted(orbweave.paths()) == ["/", "/1", "/2"]
    orbweave.run("site", "set", "chain", "--depth", "1")
    orbweave.crawl(site)
    assert sorted(orbweave.paths()) == ["/", "/1"]
    assert orbweave.reasons(site, "/2", "/3") == ["too_deep", "too_deep"]


def test_scrapys_depth_limit_and_feeds_work_on_first_and_later_crawls(website, orbweave, tmp_path):
    site, feed = (
        website(CHAIN | {"/": "zero" + links("/1", "/gone", "/same"), "/same": CHAIN["/1"]}),
        tmp_path / "o.jsonl",
    )

    def exported():
        return sorted(json.loads(line)["body"].split()[0] for line in feed.read_text().splitlines())

    orbweave.crawl(site, "-s", "DEPTH_LIMIT=1", "-O", feed)
    assert exported() == ["one", "zero"]
    orbweave.crawl(site, "-O", feed)
    assert exported() == ["one", "three", "two", "zero"]
    orbweave.crawl(site, "-s", "DEPTH_LIMIT=1")
    assert len(orbweave.paths()) == 4


@pytest.mark.parametrize(
    ("order", "expected"),
    [("breadth", ["/", "/a", "/b", "/a1", "/b1"]), ("depth", ["/", "/a", "/a1", "/b", "/b1"])],
)
def test_order(website, orbweave, order, expected):
    site = website({"/": links("/a", "/b"), "/a": "a" + links("/a1"), "/b": "b" + links("/b1"), "*": "leaf"})
    orbweave.crawl(site, order=order, concurrency=1)
    assert site.fetched() == expected


def test_languages_keeps_some_pages_and_follows_the_links_of_all(website, orbweave):
    site = website(
        {
            "/": "<p>This is the home page of the site, and it is written in English.</p>" + links("/hant"),
            "/hant": "<p>這是繁體中文的頁面，說明檔案與資料庫的設定。</p><a href=/hans>簡體</a>",
            "/hans": "<p>这是简体中文的页面，说明文件与数据库的设置。</p>",
        }
    )
    orbweave.crawl(site, languages="zh-Hans")
    assert orbweave.paths() == ["/hans"]
    assert orbweave.reasons(site, "/", "/hant") == ["language", "language"]
    orbweave.crawl(site, languages="")
    assert len(orbweave.paths()) == 3


def test_a_long_crawl_is_searchable_as_it_goes(website, orbweave):
    found = threading.Event()
    site = website(many_pages(3) | {"/p2": lambda _: found.wait(100) and Reply("last")})
    crawl = orbweave.start_crawl(site, "-s", "DOWNLOAD_TIMEOUT=120")
    wait_until(lambda: site.fetched() and orbweave.paths("word1"))
    found.set()
    orbweave.finish(crawl)
    assert orbweave.paths("last") == ["/p2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": "http://[oops"}, "not a valid URL"),
        ({"url": "http://127.0.0.1:9/", "dept": "3"}, "Unknown option 'dept'. Did you mean 'depth'?"),
        ({"url": "http://127.0.0.1:9/", "depth": "-1"}, "depth=-1: it should be greater than or equal to 0"),
    ],
)
def test_bad_input_gets_a_short_message_and_stores_nothing(orbweave, options, message):
    result = orbweave.crawl(ok=False, **options)
    assert message in result.stderr.splitlines()[-1]
    assert orbweave.json("site", "list") == []


def test_a_scheduled_recheck_of_a_site_that_has_been_removed_does_nothing(orbweave):
    orbweave.crawl(recheck=1)
    assert orbweave.json("site", "list") == []


def test_an_unreachable_site_and_a_missing_start_page_are_failures(website, orbweave):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = orbweave.run("crawl", f"127.0.0.1:{unused.getsockname()[1]}", ok=False)
    assert "connection refused" in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert "HTTP 404" in orbweave.crawl(website({}), ok=False).stderr.splitlines()[-1]


def test_orbweave_crawl_runs_in_any_folder_and_sums_up(website, orbweave, tmp_path):
    site = website({"/": links("/a", "/gone", "/b"), "/a": "\x1b[2Japple", "/b": "<meta name=robots content=noindex>"})
    (tmp_path / "spiders.py").write_text("raise SystemExit('the working directory was imported')")
    orbweave.variables["ORBWEAVE_CONTACT"] = "https://example.org/crawler"
    summary = orbweave.finish(orbweave.start("orbweave", "crawl", site.url, "--name", "fruit", cwd=tmp_path)).stdout
    assert "fruit: 2 pages in the results" in summary
    assert "1 noindex, 1 not found" in summary
    assert {seen.headers["User-Agent"] for seen in site.requests} == {"Orbweave/0.1.0 (+https://example.org/crawler)"}
    status = orbweave.json("status")
    assert (status["pages"], status["index"]["behind"], status["sites"][0]["last_run"]["added"]) == (2, 0, 2)
    assert "Nothing is due" in orbweave.run("crawl").stdout
