"""The scheduler's pure decisions."""

from dataclasses import fields, replace

import pytest

from engine.model import Site
from engine.operate.schedule_policy import GROUP_SITES, SiteState, jobs_for, retry_delay
from engine.options import HOUR, SiteOptions
from engine.store.crawl.runs import Run
from engine.store.scheduling.claims import Claim

NOW = 1_000_000.0
CLAIM = {"job": "j", "until": NOW + 30, "last_run": 1}


def standing(number=1, claim=None, run=None, **options):
    site = Site(number, f"site{number}", SiteOptions.parse({"url": f"http://site{number}.test/", **options}))
    values = {field.name: None for field in fields(Run)} | {"id": 1} | (run or {})
    live = values.pop("live", False)
    return SiteState(site, Claim(number, **claim or {}), run and Run(**values), live)


def grouped(waiting, deep=(), taken=(), slots=1):
    return [[one.site.id for one in job.sites] for job in jobs_for(waiting, set(deep), set(taken), slots)]


def test_small_sites_share_a_job_as_far_as_that_leaves_no_slot_idle():
    small = [standing(number) for number in range(1, 5)]
    assert grouped(small) == [[1, 2, 3, 4]]
    assert grouped(small, slots=2) == [[1, 2], [3, 4]]
    assert [len(job) for job in grouped(standing(number) for number in range(GROUP_SITES + 1))] == [GROUP_SITES, 1]


def test_large_deep_crashing_and_far_away_sites_get_jobs_of_their_own():
    waiting = [
        standing(1),
        standing(2, run={"pages": 50_000}),
        standing(3),
        standing(4, claim={"failures": 2}, run={"id": 9}),
        standing(5, region="eu"),
        standing(6),
    ]
    assert grouped(waiting, deep=[3]) == [[1, 6], [2], [3], [4], [5]]


def test_a_host_goes_to_the_site_that_has_waited_longest():
    waiting = [standing(1, claim={"until": 50}), standing(2, url="http://site1.test/b/"), standing(3)]
    assert grouped(waiting, taken=["site3.test"]) == [[2]]


def test_a_site_that_redirects_takes_both_hosts():
    moved = standing(1)
    moved = replace(moved, site=replace(moved.site, landing_url="http://site2.test/"))
    assert grouped([moved, standing(2), standing(3, url="http://site1.test/b/"), standing(4)]) == [[1, 4]]


@pytest.mark.parametrize(
    ("claim", "run", "going", "over"),
    [
        (CLAIM, {"id": 1, "ending": "finished"}, {"j": True}, False),
        (CLAIM, {"id": 2, "ending": "finished"}, {"j": True}, True),
        (CLAIM, {"id": 2}, {"j": False}, True),
        (CLAIM, {"id": 2, "live": True}, {"j": False}, False),  # another job had its host
        (CLAIM, {"id": 1}, {}, False),
        (CLAIM, {"id": 2}, {}, True),  # it was killed, and another process had started it
        (CLAIM | {"until": NOW - 1}, {"id": 2, "live": True}, {}, False),
        (CLAIM | {"until": NOW - 1}, {"id": 2}, {}, True),
        ({}, {"id": 2, "live": True}, {}, False),
        ({}, {"id": 2, "ending": "finished"}, {}, True),
    ],
)
def test_when_a_crawl_counts_as_over(claim, run, going, over):
    assert standing(claim=claim, run=run).crawl_is_over(going, NOW) == over


@pytest.mark.parametrize(
    ("claim", "run", "failures", "wait"),
    [
        (CLAIM | {"failures": 3}, {"id": 2, "ending": "finished", "ended_at": NOW}, 0, HOUR / 4),
        (CLAIM | {"failures": 2}, {"id": 2, "ending": "failed", "ended_at": NOW}, 3, 80),
        (CLAIM, {"id": 1, "ending": "finished"}, 1, 5),  # the job never got as far as a run
        (CLAIM | {"failures": 4}, {"id": 2, "visited": 70}, 1, 5),  # it died, but it is getting somewhere
        ({}, {"id": 2, "ending": "stopped", "ended_at": NOW - 60}, 0, HOUR / 4 - 60),
        ({"failures": 7}, {"id": 2, "ending": "finished", "ended_at": NOW}, 0, -NOW),  # mended by hand
    ],
)
def test_when_a_site_may_be_crawled_again(claim, run, failures, wait):
    assert standing(claim=claim, run=run).after_crawl(NOW) == (failures, NOW + wait)


def test_a_site_that_fails_for_years_is_still_tried_four_times_a_day():
    assert retry_delay(10_000) == 6 * HOUR


@pytest.mark.parametrize(("wait", "resting"), [(-1, False), (60, True), (6 * HOUR, True), (8 * HOUR, False)])
def test_a_rest_that_a_wrong_clock_has_set_is_ignored(wait, resting):
    assert standing(claim={"until": NOW + wait}).is_resting(NOW) == resting
