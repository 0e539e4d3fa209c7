import socket

import httpx

from benchmarks.servers import wait_until
from engine.store.crawl import runs, sites
from engine.store.scheduling import heartbeats
from tests.support.installation import Installation
from tests.web.serving import serving


def test_a_first_run_offers_the_setup_link_and_sigterm_loses_nothing(orbweave):
    with serving(orbweave, "--access-log") as server:
        link = server.hint.split()[-1]
        assert server.url.startswith("http://127.0.0.1:")
        assert "Create the administrator" in httpx.get(link).text
        assert httpx.get(server.url, headers={"host": "rebound.example"}).status_code == 421
        assert httpx.get(f"{server.url}/api/search?q=last+words").json()["total"] == 0
    assert server.returncode == 0
    assert "GET '/setup' 200" in server.log
    assert link.rpartition("=")[2] not in server.log and "127.0.0.1" not in server.log
    with orbweave.store() as store, store.read() as db:
        assert db.exec_driver_sql("SELECT query FROM searches").all() == [("last words",)]


def test_a_port_in_use_is_named(orbweave):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in orbweave.run("serve", "--port", port, ok=False).stderr


def test_servers_and_a_scheduler_start_each_crawl_once_where_its_secret_is(orbweave, website):
    plain, locked = website({"/": "<p>Marmalade"}), website({"/": "<p>Quince"})
    with orbweave.store() as store, store.write() as db:
        sites.register(db, {"url": plain.url})
        sites.register(db, {"url": locked.url, "name": "locked", "auth": "bearer", "auth_secret_env": "JAM_TOKEN"})
    orbweave.variables["ORBWEAVE_SCHEDULE_SECONDS"] = "0.3"

    def stored(read):
        with orbweave.store() as store, store.read() as db:
            return read(db)

    with serving(orbweave, "--no-schedule") as idle, serving(orbweave) as first, serving(orbweave):
        wait_until(lambda: len(stored(lambda db: heartbeats.running(db, 0))) == 2, "both schedulers")
        wait_until(lambda: httpx.get(f"{idle.url}/api/search?q=marmalade").json()["total"], "the crawl")
        assert locked.requests == []
        Installation(orbweave.home, JAM_TOKEN="plum").run("schedule", "--once")
    assert [run.ending for run in stored(runs.history)] == ["finished", "finished"]
    assert (plain.fetched(), orbweave.paths("quince")) == (["/"], ["/"])
    assert "locked is left to a scheduler that has JAM_TOKEN" in first.log and "Scheduling" not in idle.log
    assert stored(lambda db: heartbeats.running(db, 0)) == []
