"""scrapyd with deploy/scrapyd.conf."""

import os
import signal
import subprocess

import pytest

from benchmarks.servers import Scrapyd
from engine.store.crawl import runs
from tests.support.installation import BIN, PROJECT

CONF = (PROJECT / "deploy/scrapyd.conf").read_text()


@pytest.fixture
def node(tmp_path, orbweave):
    started = Scrapyd(tmp_path / "node", {**orbweave.variables, "SCRAPYD_PASSWORD": ""}, CONF)
    yield started
    started.stop()


def test_it_answers_curl_but_not_a_web_page(node):
    def status(**headers):
        return node.api.get("daemonstatus.json", headers=headers, auth=None).status_code

    assert (status(), status(Origin="https://example.org"), status(Host="example.org")) == (200, 403, 403)


def test_it_refuses_to_listen_beyond_loopback_with_no_password(tmp_path):
    (tmp_path / "scrapyd.conf").write_text(CONF)
    # With port 0 scrapyd opens no socket, whatever the guard does.
    variables = {**os.environ, "SCRAPYD_BIND_ADDRESS": "0.0.0.0", "SCRAPYD_HTTP_PORT": "0"}
    done = subprocess.run([BIN / "scrapyd"], cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "SCRAPYD_PASSWORD" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)], ids=["term", "ctrl-c"]
)
def test_it_takes_a_name_with_no_egg_and_stops_its_jobs_with_it(node, orbweave, ledger, send, number):
    node.schedule(url=ledger.site.url, name="accounts")
    ledger.wait_for_the_crawl()
    send(node.process.pid, number)
    node.process.wait(120)
    with orbweave.store() as store, store.read() as db:
        assert [run.ending for run in runs.history(db)] == ["stopped"]
    assert [hit.site for hit in orbweave.search("ledger").hits] == ["accounts"] * 4
