import socket

import httpx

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
