"""Runs `scrapy` and `orbweave` in forks of a process that has already imported their libraries.

Imports are most of what a small crawl or a command costs. Each run is still a process of its own, with its own
arguments, environment and streams, and it runs the installed script from its start to its exit.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

TIMEOUT_SECONDS = 240

# None of these may read a setting, start a thread, install a reactor or keep `time.time` when it is imported.
_PRELOADED = (
    "crawler.job",
    "crawler.commands.crawl",
    "crawler.download_handler",
    "crawler.summary",
    "engine.cli.app",
    "engine.extract.html.fields.automatic",
    "engine.index.embedded.backend",
    "engine.index.sync.syncer",
    "engine.signals.duplicates.grouping",
    "engine.signals.editions.declarations",
    "engine.signals.links.graph_ranking",
    "engine.signals.templates.learning",
    "engine.search.searcher",
    "scrapy.cmdline",
    "scrapy.commands.check",
    "scrapy.commands.parse",
    "scrapy.commands.shell",
    "scrapy.core.downloader",
    "scrapy.downloadermiddlewares.cookies",
    "scrapy.downloadermiddlewares.retry",
    "scrapy.spidermiddlewares.referer",
    "twisted.web.client",
    "aiohttp.web",
    "itemadapter",
    "numpy",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
    "tantivy",
    "typer",
    "uvloop",
)
_STREAMS = ("stdin", "stdout", "stderr")
_idle_servers = []
_exit_status = None  # in a fork whose script has ended with a plain status


def run(command, environment, cwd, stdin="", startup_script=None):
    """Like subprocess.run with captured text. `startup_script` runs first, as a sitecustomize module would."""
    try:
        server = _idle_servers.pop()
    except IndexError:
        server = _start_server(cwd)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stdin").write_text(stdin or "")
        request = {"command": command, "environment": environment, "folder": folder, "startup_script": startup_script}
        print(json.dumps(request, default=str), file=server.stdin, flush=True)
        status = int(server.stdout.readline())
        _idle_servers.append(server)
        stdout, stderr = (Path(folder, name).read_text() for name in _STREAMS[1:])
    return subprocess.CompletedProcess(command, status, stdout, stderr)


def _start_server(cwd):
    server = subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=cwd
    )
    atexit.register(server.communicate)
    return server


def _serve():
    """Fork for each request, and answer with the fork's exit status."""
    atexit.register(_exit_without_teardown)  # the first to be registered is the last to run
    for name in _PRELOADED:
        import_module(name)
    gc.freeze()
    while line := sys.stdin.readline():
        child = os.fork()
        if child == 0:
            _become(**json.loads(line))
            return
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def _become(command, environment, folder, startup_script):
    global _exit_status
    for descriptor, name in enumerate(_STREAMS):
        with Path(folder, name).open("ab" if descriptor else "rb") as stream:
            os.dup2(stream.fileno(), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    signal.alarm(TIMEOUT_SECONDS)
    if startup_script:
        runpy.run_path(startup_script)
    sys.argv = command
    try:
        runpy.run_path(command[0], run_name="__main__")
        _exit_status = 0
    except SystemExit as end:
        if not isinstance(end.code, int | None):
            raise
        _exit_status = end.code or 0


def _exit_without_teardown():
    """End a fork once its threads and exit handlers have run. Freeing its modules costs as much as a short command."""
    if _exit_status is not None:
        gc.collect()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(_exit_status)


if __name__ == "__main__":
    _serve()
