"""Limits stop a run cleanly, and the next run goes on from there."""

import pytest

from tests.support.website import Reply, many_pages


@pytest.mark.parametrize("limit", [{"max_pages": 5}, {"max_bytes": 900}, {"max_time": 4}], ids=str)
def test_the_next_run_goes_on_where_a_limit_stopped_the_last(website, orbweave, limit):
    site = website(many_pages(30))
    if "max_time" in limit:
        site.pages["/p29"] = Reply("late", delay=15)
    assert f"reached {next(iter(limit))}" in orbweave.crawl(site, **limit).stderr
    done = orbweave.paths()
    assert len(done) == 5 if "max_pages" in limit else len(done) < 31
    site.pages = many_pages(30)
    site.requests.clear()
    orbweave.crawl(site)
    assert sorted(done + site.fetched()) == sorted(site.pages) == sorted(orbweave.paths())


def test_a_nearly_full_disk_stops_the_run(website, orbweave):
    site = website(many_pages(3))
    assert "nearly full" in orbweave.crawl(site, "-s", f"ORBWEAVE_MIN_FREE_BYTES={2**60}", ok=False).stderr
    orbweave.crawl(site)
    assert len(orbweave.paths()) == 4


def test_scrapys_closespider_extension_stops_the_run(website, orbweave):
    site = website(many_pages(100))
    orbweave.crawl(site, "-s", "CLOSESPIDER_ITEMCOUNT=3", delay=0.1)
    assert 3 <= len(orbweave.paths()) < 100
