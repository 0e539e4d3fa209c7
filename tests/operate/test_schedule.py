"""`orbweave schedule` with real crawls."""

import json

from benchmarks.servers import Scrapyd, wait_until
from engine.operate.scheduler import crawl_now
from engine.store import runs, sites
from tests.support.installation import PROJECT
from tests.support.website import Reply


def add(orbweave, site, **options):
    with orbweave.store() as store, store.write() as db:
        return sites.register(db, {"url": site.url, **options})


def last_runs(orbweave):
    with orbweave.store() as store, store.read() as db:
        return list(runs.latest(db).values())


def test_once_crawls_new_sites_in_one_job_and_backs_off_from_those_that_fail(orbweave, website, tmp_path):
    orbweave.variables |= {"ORBWEAVE_SCHEDULE_JOBS": "1", "ORBWEAVE_LOG_FORMAT": "json"}
    good, dead = website({"/": '<a href="/a">on</a>', "/a": "<p>Marmalade"}), website({})
    dead.stop()
    add(orbweave, good)
    add(orbweave, dead, name="dead")
    add(orbweave, website({}), name="locked", auth="bearer", auth_secret_env="UNSET_TOKEN")
    done = orbweave.finish(orbweave.start("orbweave", "schedule", "--once", cwd=tmp_path), ok=False)
    *lines, verdict = done.stderr.splitlines()
    messages = [json.loads(line)["message"] for line in lines]
    assert orbweave.paths("marmalade") == ["/a"]
    assert "These sites failed: dead, locked." in verdict
    assert sum(message.startswith("Started job") for message in messages) == 1
    assert any(message.startswith("dead failed: Can't") and "Next try in" in message for message in messages)
    assert any(message.startswith("locked failed") and "UNSET_TOKEN" in message for message in messages)


def test_sigterm_stops_its_crawl_and_the_next_scheduler_resumes_it(orbweave, website):
    chain = {f"/{n}": Reply(f'<p>Ledger entry {n * 7919} <a href="/{n + 1}">next</a>', delay=0.2) for n in range(15)}
    site = website({"/": '<a href="/0">first</a>', **chain})
    add(orbweave, site)
    scheduler = orbweave.start("orbweave", "schedule")
    wait_until(lambda: "/3" in site.fetched(), "the fourth page")
    scheduler.terminate()
    orbweave.finish(scheduler)
    assert [run.ending for run in last_runs(orbweave)] == ["stopped"]

    orbweave.run("schedule", "--once")
    assert set(orbweave.paths("ledger")) == set(chain)
    assert site.fetched().count("/1") == 1


def test_crawl_now_needs_no_scheduler_and_an_old_site_gets_a_deep_crawl_on_scrapyd(orbweave, website, tmp_path):
    site = website({"/": '<p>Home <a href="/old">on</a>', "/old": "<p>Gramophone"})
    with orbweave.store() as store:
        assert crawl_now(store, add(orbweave, site))
        assert not crawl_now(store, add(orbweave, site))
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
