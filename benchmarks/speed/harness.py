"""nginx, timed commands and timed requests. Linux only."""

import http.client
import os
import shutil
import socket
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from benchmarks.servers import BIN, PROJECT, Server, free_port

_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    types {{ text/html html htm; text/plain txt; image/svg+xml svg; image/png png; text/css css; }}
    default_type application/octet-stream;
    {temporary}
    log_format brief '$status $request_uri';
    server {{ listen 127.0.0.1:{port}; root "{root}"; access_log requests brief; }}
}}
"""


class Nginx(Server):
    def __init__(self, folder: Path, root: Path) -> None:
        folder.mkdir()
        port = free_port()
        temporary = " ".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(_NGINX.format(port=port, root=root.resolve(), temporary=temporary))
        self.url = f"http://127.0.0.1:{port}/"
        super().__init__(folder, [shutil.which("nginx") or "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf"], {})
        self.wait_until(lambda: listens(port))

    def statuses(self) -> list[str]:
        """Those of the requests since this was last asked."""
        log = self.folder / "requests"
        lines = log.read_text().splitlines()
        log.write_text("")
        return [line.partition(" ")[0] for line in lines]


class Cost(NamedTuple):
    seconds: float
    memory: int  # the most bytes that the command and all its children held at once


@dataclass(frozen=True)
class Home:
    """An installation with default settings."""

    folder: Path
    variables: dict[str, str]

    def start(self, program: str, *arguments: object) -> Server:
        variables = {"ORBWEAVE_HOME": str(self.folder), "SCRAPY_SETTINGS_MODULE": "spiders.settings", **self.variables}
        logs = self.folder.with_name(f"{self.folder.name}-{arguments[0]}")
        return Server(logs, [BIN / program, *arguments], variables | {"PYTHONPATH": str(PROJECT)})

    def start_crawl(self, url: str | None) -> Server:
        return self.start("scrapy", "crawl", "site", *(("-a", f"url={url}") if url else ()))

    def crawl(self, url: str | None) -> Cost:
        return cost(lambda: self.start_crawl(url))

    @contextmanager
    def serving(self) -> Iterator[int]:
        """Its search server's port, with the result cache off."""
        port = free_port()
        server = Home(self.folder, self.variables | {"ORBWEAVE_CACHE_SIZE": "0"}).start(
            "orbweave", "serve", "--port", port
        )
        try:
            server.wait_until(lambda: listens(port))
            yield port
        finally:
            server.stop()


class Bench(ExitStack):
    """Scratch space, and the servers that are stopped at the end."""

    def __init__(self, scratch: Path) -> None:
        super().__init__()
        self.scratch = scratch

    def serve(self, root: Path) -> Nginx:
        nginx = Nginx(self.scratch / f"nginx-{root.name}", root)
        self.callback(nginx.stop)
        return nginx

    def home(self, name: str, **variables: str) -> Home:
        return Home(self.scratch / name, variables)


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def cost(start: Callable[[], Server]) -> Cost:
    """Run a command to its end."""
    began, sampled, memory = time.monotonic(), 0.0, 0
    command = start()
    while command.process.poll() is None:
        if time.monotonic() - sampled > 1:
            sampled, memory = time.monotonic(), max(memory, _resident(command.process.pid))
        time.sleep(0.02)
    seconds = time.monotonic() - began
    if command.process.returncode:
        raise SystemExit((command.folder / "log").read_text()[-3000:])
    return Cost(seconds, memory)


def _resident(pid: int, parents_command: bytes = b"") -> int:
    process = Path(f"/proc/{pid}")
    with suppress(OSError):
        # Until a new child starts its own program, it reports its parent's memory.
        if (command := (process / "cmdline").read_bytes()) != parents_command:
            own = int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            children = (int(child) for file in process.glob("task/*/children") for child in file.read_text().split())
            return own + sum(_resident(child, command) for child in children)
    return 0


def api_request(query: str) -> tuple[str, str, Any]:
    return "GET", f"/api/search?q={quote(query)}", None


def latencies(port: int, requests: Sequence[tuple[str, str, Any]]) -> list[float]:
    """Milliseconds for each request, one after another on one connection. Any error ends the benchmark."""
    connection, taken = http.client.HTTPConnection("127.0.0.1", port), []
    for method, path, body in requests:
        began = time.perf_counter()
        connection.request(method, path, body, {"Content-Type": "application/json"} if body else {})
        response = connection.getresponse()
        answer = response.read()
        taken.append((time.perf_counter() - began) * 1000)
        if response.status != 200:
            raise SystemExit(f"{path}: {response.status} {answer[:500]!r}")
    connection.close()
    return taken


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


def report(measure: str, figure: str, detail: str) -> None:
    print(f"{measure:<44}{figure:<26}{detail}", flush=True)
