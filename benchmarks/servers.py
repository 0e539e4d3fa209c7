"""The benchmarks' own servers, all on loopback, with their data and logs in one folder."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import psycopg
from psycopg.conninfo import conninfo_to_dict

PROJECT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


_reserved: list[socket.socket] = []


def free_port() -> int:
    """It stays bound, so that nothing else is given it. A server can still take it, since nothing listens on it."""
    _reserved.append(holder := socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return int(holder.getsockname()[1])


def wait_until(condition: Callable[[], object], what: str = "something that must come", seconds: float = 240) -> None:
    """Only a hang reaches the limit. A server that can't be reached is one that is not ready yet."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError, psycopg.OperationalError):
            if condition():
                return
        time.sleep(0.05)
    raise TimeoutError(f"Waited {seconds:.0f} s in vain for {what}.")


class Server:
    """A program that runs in a folder of its own, with its output in the file `log` there."""

    def __init__(
        self, folder: Path, command: Sequence[Any], variables: dict[str, str], stop_with: int = signal.SIGTERM
    ) -> None:
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self._command, self._stop_with = list(map(str, command)), stop_with
        # None of the caller's settings or proxies may lead a benchmark to a real installation.
        kept = [name for name in os.environ if not name.startswith(("ORBWEAVE_", "SCRAPYD_"))]
        self._environment = {name: os.environ[name] for name in kept} | {"no_proxy": "127.0.0.1", **variables}
        self.start()

    def start(self) -> None:
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, env=self._environment, stdout=log, stderr=log, start_new_session=True
            )

    def stop(self) -> None:
        self.process.send_signal(self._stop_with)
        try:
            self.process.wait(90)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)

    def wait_until(self, ready: Callable[[], object]) -> None:
        def alive_and_ready() -> object:
            if self.process.poll() is not None:
                raise ChildProcessError(f"{self.folder.name} has exited:\n{(self.folder / 'log').read_text()[-2000:]}")
            return ready()

        wait_until(alive_and_ready, f"{self.folder.name} to start")


class Postgres(Server):
    def __init__(self, folder: Path) -> None:
        port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        super().__init__(folder, [PROJECT / "deploy/postgres.sh", folder, port], {}, signal.SIGINT)

    def start(self) -> None:
        super().start()
        self.wait_until(lambda: psycopg.connect(self.url).close() is None)  # type: ignore[func-returns-value]


class PgBouncer(Server):
    """A pooler in transaction mode before a PostgreSQL server. `url` names the same database through it."""

    def __init__(self, folder: Path, database_url: str) -> None:
        folder.mkdir(exist_ok=True)
        server, port = conninfo_to_dict(database_url), free_port()
        target = " ".join(f"{key}={server[key]}" for key in ("host", "port", "user", "password") if key in server)
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = {target}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            "unix_socket_dir =\nauth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
            "server_login_retry = 1\ndefault_pool_size = 40\nmax_client_conn = 400\n"
        )
        self.url = f"postgresql://{server['user']}@127.0.0.1:{port}/{server['dbname']}"
        as_user = ["--user", "nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        super().__init__(folder, [program, *as_user, "pgbouncer.ini"], {}, signal.SIGKILL)
        self.wait_until(lambda: psycopg.connect(self.url).close() is None)  # type: ignore[func-returns-value]


class SearchNode(Server):
    """The first node manages the cluster. A node that joins it only holds data: two can't outvote a failure."""

    def __init__(self, folder: Path, joins: "SearchNode | None" = None) -> None:
        port, self.transport = free_port(), free_port()
        self.api = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)
        settings = [
            f"node.name={folder.name}",
            f"transport.port={self.transport}",
            f"discovery.seed_hosts=127.0.0.1:{(joins or self).transport}",
            "node.roles=data" if joins else f"cluster.initial_cluster_manager_nodes={folder.name}",
        ]
        super().__init__(folder, [PROJECT / "deploy/opensearch.sh", folder, port, *settings], {"HEAP": "512m"})

    def wait_for_green(self, nodes: int) -> None:
        wanted = {"wait_for_nodes": str(nodes), "wait_for_status": "green"}
        self.wait_until(lambda: self.api.get("/_cluster/health", params=wanted).is_success)

    def urls(self, index: str) -> list[str]:
        """The URL of every document in this node's own copy of the index."""
        request = {"size": 2000, "_source": ["url"], "sort": ["_doc"]}
        own = {"scroll": "1m", "preference": f"_only_nodes:{self.folder.name}"}
        answer = self.api.post(f"/{index}/_search", params=own, json=request)
        found: list[str] = []
        while hits := answer.raise_for_status().json()["hits"]["hits"]:
            found += [hit["_source"]["url"] for hit in hits]
            answer = self.api.post("/_search/scroll", json={"scroll": "1m", "scroll_id": answer.json()["_scroll_id"]})
        return found


class Scrapyd(Server):
    """`conf` is the text of scrapyd.conf, and `python` the interpreter that it and its jobs run on."""

    def __init__(self, folder: Path, variables: dict[str, str], conf: str, python: Path = Path(sys.executable)) -> None:
        folder.mkdir(exist_ok=True)
        (folder / "scrapyd.conf").write_text(conf)
        port, password = free_port(), secrets.token_hex()
        own = {"SCRAPYD_HTTP_PORT": str(port), "SCRAPYD_USERNAME": "orbweave", "SCRAPYD_PASSWORD": password}
        self.url = f"http://orbweave:{password}@127.0.0.1:{port}/"
        self.api = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        super().__init__(folder, [python, "-m", "scrapyd", "--pidfile="], own | variables)
        self.wait_until(lambda: self.api.get("daemonstatus.json"))

    def schedule(self, **arguments: Any) -> str:
        answer = self.api.post("schedule.json", data={"project": "orbweave", "spider": "site", **arguments}).json()
        if answer["status"] != "ok":
            raise ChildProcessError(answer["message"])
        return str(answer["jobid"])

    def log_of(self, job: str) -> Path:
        return self.folder / f"logs/orbweave/site/{job}.log"

    def jobs(self, *states: str) -> list[dict[str, Any]]:
        listed = self.api.get("listjobs.json").json()
        return [job for state in states for job in listed[state]]
