"""Runs the installers and the servers of the applications."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.servers import Server


def run(*command: object, folder: Path, given: str | None = None) -> None:
    """`given` is the command's standard input."""
    subprocess.run(list(map(str, command)), cwd=folder, input=given, encoding="utf-8", stdout=sys.stderr, check=True)


def start_web_server(
    folder: Path, command: list[object], variables: dict[str, str], url: str, servers: ExitStack
) -> None:
    server = Server(folder, command, variables)
    servers.callback(server.stop)
    server.wait_until(lambda: httpx.get(url, timeout=120, trust_env=False))


def php_server(url: str, root: Path) -> list[object]:
    """The command of PHP's built-in server, with its cache of compiled code switched on."""
    return ["php", "-d", "opcache.enable_cli=1", "-S", httpx.URL(url).netloc.decode(), "-t", root]
