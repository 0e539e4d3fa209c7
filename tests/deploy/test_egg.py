"""The egg that scrapyd-deploy builds, on a stock scrapyd that has no other copy of Orbweave."""

import subprocess
import zipfile

import pytest

from benchmarks.servers import Scrapyd, wait_until
from engine.store.crawl import sites
from tests.support.installation import BIN, Installation


@pytest.fixture(scope="module")
def orbweave(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory, orbweave, source, bare_python):
    node = Scrapyd(tmp_path_factory.mktemp("node"), orbweave.variables, "[scrapyd]\npoll_interval = 0.2", bare_python)
    try:
        config = source / "scrapy.cfg"
        config.write_text(config.read_text().replace("http://127.0.0.1:6800/", node.url))
        deployed = subprocess.run([BIN / "scrapyd-deploy", "-v", "1"], cwd=source, capture_output=True, text=True)
        assert '"spiders": 2' in deployed.stdout, deployed.stdout + deployed.stderr
        yield node
    finally:
        node.stop()


def finish(scrapyd, *jobs):
    wait_until(lambda: set(jobs) <= {job["id"] for job in scrapyd.jobs("finished")}, "the jobs")
    for log in (scrapyd.folder / "log", *map(scrapyd.log_of, jobs)):
        assert "Traceback" not in log.read_text()


def test_the_egg_holds_every_file_of_the_packages(scrapyd, shipped):
    with zipfile.ZipFile(scrapyd.folder / "eggs/orbweave/1.egg") as egg:
        assert shipped - set(egg.namelist()) == set()


def test_two_jobs_at_once_take_options_and_become_searchable(scrapyd, orbweave, website):
    harbour = website(
        {
            "/": '<a href="/tides.rtf">one</a> <a href="/zh">two</a> <a href="/private">three</a>',
            "/tides.rtf": rb"{\rtf1 Spring tides flood the quay}",
            "/zh": '<p>港口的潮汐時間表 <a href="/deep">four</a>',
        }
    )
    orchard = website({"/": "<p>Grafting quince"})
    options = {"site": "harbour", "depth": "1", "weight": "0.5", "exclude": "/private", "category": "港口"}
    finish(
        scrapyd,
        scrapyd.schedule(url=harbour.url, order="depth", max_pages=50, _version="1", **options),
        scrapyd.schedule(url=orchard.url),
    )
    assert orbweave.paths("quay") == ["/tides.rtf"]
    assert orbweave.paths("潮汐时间") == ["/zh"]
    assert orbweave.paths("quince") == ["/"]
    assert not {"/private", "/deep"} & set(harbour.fetched())
    with orbweave.store() as store, store.read() as db:
        remembered = sites.named(db, "harbour").options
    assert (remembered.weight, remembered.category) == (0.5, "港口")


def test_the_next_job_resumes_a_cancelled_one(scrapyd, orbweave, ledger):
    job = scrapyd.schedule(url=ledger.site.url)
    ledger.wait_for_the_crawl()
    scrapyd.api.post("cancel.json", data={"project": "orbweave", "job": job})
    finish(scrapyd, job)
    assert set(orbweave.paths("ledger")) == {"/0", "/1", "/2", "/3"}

    ledger.gate.set()
    finish(scrapyd, scrapyd.schedule(url=ledger.site.url))
    assert set(orbweave.paths("ledger")) == set(ledger.entries)
    assert ledger.site.fetched().count("/1") == 1
