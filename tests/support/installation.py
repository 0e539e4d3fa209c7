"""An Orbweave installation in a scratch folder, driven as a user drives it."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from engine.config import load_settings
from engine.store.database import Store
from tests.support import fork_server

PROJECT = Path(__file__).parents[2]
STUBS = Path(__file__).parent / "stubs"
BIN = Path(sys.executable).parent
# Python and its libraries read the variables that begin like these as they start, which is too early for a fork.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "SSL_")


class Installation:
    def __init__(self, home, **variables):
        self.home = home
        self.variables = {"ORBWEAVE_HOME": str(home), **variables}
        self._searcher = None

    @property
    def environment(self):
        return {**os.environ, **self.variables}

    @property
    def settings(self):
        return load_settings(self.variables)

    def resolve(self, names):
        """Give its processes a stub resolver, which knows only these names. NAME:PORT gives a loopback port."""
        self.variables |= {"PYTHONPATH": str(STUBS), "TEST_NAMES": json.dumps(names)}

    def travel(self, days):
        """Set the clock of its processes this far ahead."""
        self.variables |= {"PYTHONPATH": str(STUBS), "TEST_DAYS_AHEAD": str(days)}

    def store(self):
        return Store(self.settings)

    def start(self, program, *arguments, **options):
        """Start `scrapy` or `orbweave` as a new process, and return it. Use this to test signals and start-up."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": PROJECT, **options}
        command = [BIN / program, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, text=True, **options)

    def finish(self, process, ok=True, stdin=None):
        """Wait for a process. `ok` says whether it should succeed; None takes either."""
        try:
            stdout, stderr = process.communicate(stdin, timeout=fork_server.TIMEOUT_SECONDS)
        finally:
            process.kill()
        return _checked(subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr), ok)

    def execute(self, program, *arguments, ok=True, stdin=""):
        """Run `scrapy` or `orbweave` to its end, in a fork that saves the time of its imports."""
        stubbed = self.variables.get("PYTHONPATH") == str(STUBS)
        startup_script = STUBS / "sitecustomize.py" if stubbed else None
        if any(name.startswith(_READ_AT_START) for name in self.variables if name != "PYTHONPATH" or not stubbed):
            return self.finish(self.start(program, *arguments, stdin=subprocess.PIPE), ok, stdin)
        command = [BIN / program, *map(str, arguments)]
        return _checked(fork_server.run(command, self.environment, PROJECT, stdin, startup_script), ok)

    def run(self, *arguments, ok=True, stdin=""):
        return self.execute("orbweave", *arguments, ok=ok, stdin=stdin)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def start_crawl(self, site=None, *arguments, **options):
        return self.start("scrapy", "crawl", "site", *_spider_arguments(site, options), *arguments)

    def crawl(self, site=None, *arguments, ok=True, **options):
        """`scrapy crawl site` on a Website or a URL. Keywords are spider options, and `arguments` go to Scrapy."""
        return self.execute("scrapy", "crawl", "site", *_spider_arguments(site, options), *arguments, ok=ok)

    @contextmanager
    def searching(self):
        """Within this block all searches use one searcher, as a server's do."""
        from engine.search.searcher import Searcher

        with self.store() as store, closing(Searcher(store)) as self._searcher:
            try:
                yield self._searcher
            finally:
                self._searcher = None

    def search(self, query="", **request):
        from engine.search.results import SearchRequest

        with nullcontext(self._searcher) if self._searcher else self.searching() as searcher:
            return searcher.search(SearchRequest(query, **{"groups": None, "limit": 100, **request}))

    def paths(self, query="", **request):
        """The paths of the hits, best first."""
        hits = self.search(query, **{"autocorrect": False, **request}).hits
        return ["/" + hit.url.split("/", 3)[3] for hit in hits]

    def reasons(self, site, *paths):
        return [self.why(site.at(path)).reason for path in paths]

    def why(self, url):
        from engine.operate.why import explain

        with self.store() as store:
            return explain(store, url)


def _spider_arguments(site, options):
    if site is not None:
        options = {**options, "url": getattr(site, "url", site)}
    return [part for name, value in options.items() for part in ("-a", f"{name}={value}")]


def _checked(result, ok):
    assert "Traceback" not in (result.stderr or ""), result.stderr
    succeeded = result.returncode == 0
    assert ok is None or succeeded == ok, f"exit {result.returncode}\n{result.stdout}\n{result.stderr}"
    return result
