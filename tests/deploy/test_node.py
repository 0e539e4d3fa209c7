"""scrapyd with deploy/scrapyd.conf."""

import os
import subprocess

import httpx
import pytest

from benchmarks.servers import Scrapyd, wait_until
from engine.store import runs
from tests.support.installation import BIN, PROJECT
from tests.support.website import Reply

CONF = (PROJECT / "deploy/scrapyd.conf").read_text()


@pytest.fixture
def node(tmp_path, orbweave):
    started = Scrapyd(tmp_path / "node", {**orbweave.variables, "SCRAPYD_PASSWORD": ""}, CONF)
    yield started
    started.stop()


def test_it_answers_curl_but_not_a_web_page(node):
    url = node.api.base_url.copy_with(userinfo=b"").join("daemonstatus.json")
    assert httpx.get(url).status_code == 200
    assert httpx.get(url, headers={"Origin": "https://example.org"}).status_code == 403
    assert httpx.get(url, headers={"Host": "example.org"}).status_code == 403


def test_it_refuses_to_listen_beyond_loopback_with_no_password(tmp_path):
    (tmp_path / "scrapyd.conf").write_text(CONF)
    # With port 0 scrapyd opens no socket, whatever the guard does.
    variables = {**os.environ, "SCRAPYD_BIND_ADDRESS": "0.0.0.0", "SCRAPYD_HTTP_PORT": "0"}
    done = subprocess.run([BIN / "scrapyd"], cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "SCRAPYD_PASSWORD" in done.stderr
    assert "Traceback" not in done.stderr


def test_it_takes_a_name_with_no_egg_and_stops_its_jobs_with_it(node, orbweave, website):
    site = website({"*": lambda seen: Reply(f'<p>{seen.path} <a href="/{len(site.requests)}">on</a>', delay=0.2)})
    node.schedule(url=site.url, name="endless", depth=200)
    wait_until(lambda: len(site.fetched()) > 2, "the crawl")
    node.stop()
    with orbweave.store() as store, store.read() as db:
        assert [run.ending for run in runs.history(db)] == ["stopped"]
    assert {hit.site for hit in orbweave.search().hits} == {"endless"}
