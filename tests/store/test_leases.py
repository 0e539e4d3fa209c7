"""Leases on hosts, and the fence on a job's writes."""

import pytest

from engine.store.scheduling import jobs


def started(store, job_id, now):
    with store.write() as db:
        jobs.register(db, job_id, now, now + 30)
        return jobs.acquire(db, job_id, "a.test", store.settings.home, now)


def test_a_heartbeat_keeps_a_lease_and_a_lapsed_one_is_taken_over_and_fenced(store):
    assert started(store, "first", now=0) is None
    with store.write() as db:
        jobs.renew(db, "first", now=25, seconds=30)
    assert started(store, "second", now=50).id == "first"
    assert started(store, "third", now=60) is None
    with pytest.raises(jobs.LeaseLost), store.write() as db:
        jobs.renew(db, "first", now=61, seconds=30)


def test_a_job_of_this_home_is_dead_as_soon_as_its_lock_is_free(store):
    with jobs.lock_of(store.settings.home, "first"):
        started(store, "first", now=0)
        assert started(store, "second", now=1).id == "first"
    assert started(store, "third", now=2) is None
