"""`orbweave schedule` with real crawls."""

import json
import threading

from benchmarks.servers import Scrapyd, wait_until
from engine.operate.scheduler import crawl_now
from engine.store.crawl import runs, sites
from tests.support.installation import PROJECT
from tests.support.website import links


def add(orbweave, site, **options):
    with orbweave.store() as store, store.write() as db:
        return sites.register(db, {"url": getattr(site, "url", site), **options})


def last_runs(orbweave):
    with orbweave.store() as store, store.read() as db:
        return list(runs.latest(db).values())


def test_once_crawls_new_sites_in_one_job_and_backs_off_from_those_that_fail(orbweave, website, nowhere, tmp_path):
    orbweave.variables |= {"ORBWEAVE_SCHEDULE_JOBS": "1", "ORBWEAVE_LOG_FORMAT": "json"}
    add(orbweave, website({"/": '<a href="/a">on</a>', "/a": "<p>Marmalade"}))
    add(orbweave, nowhere, name="dead")
    add(orbweave, website({}), name="locked", auth="bearer", auth_secret_env="UNSET_TOKEN")
    done = orbweave.finish(orbweave.start("orbweave", "schedule", "--once", cwd=tmp_path), ok=False)
    *lines, verdict = done.stderr.splitlines()
    messages = [json.loads(line)["message"] for line in lines]
    assert orbweave.paths("marmalade") == ["/a"]
    assert "These sites failed: dead." in verdict and "no running scheduler has their secrets: locked." in verdict
    assert sum(message.startswith("Started job") for message in messages) == 1
    assert any(message.startswith("dead failed: Can't") and "Next try in" in message for message in messages)
    assert any(message.startswith("locked is left") and "UNSET_TOKEN" in message for message in messages)


def test_once_says_that_the_cluster_is_down_and_catches_up_when_it_is_back(orbweave, website, cluster, nowhere):
    text = "<title>Charter</title><p>" + " ".join(f"clause{n}" for n in range(200))
    add(orbweave, website({"/": links("/a", "/b"), "/a": f"{text} signed", "/b": f"{text} sealed"}))
    orbweave.variables |= cluster | {"ORBWEAVE_ELASTICSEARCH_URL": nowhere}
    verdict = orbweave.run("schedule", "--once", ok=False).stderr.splitlines()[-1]
    assert "the index is behind. Can't reach the cluster" in verdict

    orbweave.variables |= cluster
    orbweave.run("schedule", "--once")
    assert len(last_runs(orbweave)) == 1 == last_runs(orbweave)[0].id
    assert (orbweave.paths("signed"), orbweave.paths("sealed")) == (["/a"], ["/b"])
    assert len(orbweave.paths("charter")) == 1  # the copies are folded, as after any crawl


def test_sigterm_stops_its_crawl_and_the_next_scheduler_resumes_it(orbweave, ledger):
    add(orbweave, ledger.site)
    scheduler = orbweave.start("orbweave", "schedule")
    ledger.wait_for_the_crawl()
    scheduler.terminate()
    orbweave.finish(scheduler)
    assert [run.ending for run in last_runs(orbweave)] == ["stopped"]

    ledger.gate.set()
    orbweave.run("schedule", "--once")
    assert set(orbweave.paths("ledger")) == set(ledger.entries)
    assert ledger.site.fetched().count("/1") == 1


def test_crawl_now_needs_no_scheduler_and_an_old_site_gets_a_deep_crawl_on_scrapyd(orbweave, website, tmp_path):
    gate = threading.Event()
    site = website({"/": '<p>Home <a href="/old">on</a>', "/old": lambda _: gate.wait() and "<p>Gramophone"})
    with orbweave.store() as store:
        assert crawl_now(store, add(orbweave, site))
        assert not crawl_now(store, add(orbweave, site))
    gate.set()
    wait_until(lambda: any(run.ending for run in last_runs(orbweave)) and orbweave.paths("gramophone"), "the crawl")

    site.pages["/"] = "<p>Home, with no way on"
    add(orbweave, site, min_interval=0.01)
    node = Scrapyd(tmp_path / "node", {"ORBWEAVE_HOME": str(tmp_path)}, (PROJECT / "deploy/scrapyd.conf").read_text())
    try:
        orbweave.variables |= {"ORBWEAVE_SCRAPYD_URL": node.url, "ORBWEAVE_DEEP_CRAWL_DAYS": "1e-9"}
        orbweave.run("schedule", "--once")
        assert len(node.jobs("finished")) == 1
    finally:
        node.stop()
    assert orbweave.why(site.at("/old")).reason == "orphaned"
