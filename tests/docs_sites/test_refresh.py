"""`orbweave refresh URL...`."""

import json

import pytest

from engine.errors import BadInput
from engine.operate.refresh import refresh
from tests.support.website import Reply, links, many_pages


def test_only_the_named_urls_are_fetched_and_removed_pages_go_past_the_guard(website, orbweave):
    site = website(many_pages(20))
    orbweave.crawl(site, exclude="/drafts/")
    gone = [f"/p{n}" for n in range(15)]
    site.pages |= dict.fromkeys(gone) | {
        "/p15": "<title>Title15</title><p>walrus</p>" + links("/linked"),
        "/p16": "<title>Title16</title><p>narwhal</p>",
        "/p17": Reply("", 500),
        "/new": "<title>New</title><p>dugong</p>",
    }
    site.requests.clear()

    named = [*gone, "/p15", "/new"]
    orbweave.run("refresh", *map(site.at, named))
    assert sorted(site.fetched()) == sorted(named)
    assert sorted(orbweave.paths("common")) == ["/p16", "/p17", "/p18", "/p19"]
    assert [orbweave.paths(word) for word in ("walrus", "dugong", "narwhal")] == [["/p15"], ["/new"], []]

    done = orbweave.run("refresh", "--json", *map(site.at, ["/p16", "/p17", "/drafts/a"]), ok=False)
    assert [(one["fetched"], one["searchable"]) for one in json.loads(done.stdout)] == [
        (True, True),
        (False, True),
        (False, False),
    ]
    assert "HTTP 500" in done.stderr
    assert "/drafts/a" not in site.fetched()
    with orbweave.store() as store, pytest.raises(BadInput, match="belongs to no site"):
        refresh(store, [site.url, "https://other.test/"])
