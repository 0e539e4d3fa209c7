"""An Orbweave installation in a scratch folder, driven as a user drives it."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from engine.config import load_settings
from engine.store.database import Store

PROJECT = Path(__file__).parents[2]
STUBS = Path(__file__).parent / "stubs"
BIN = Path(sys.executable).parent


class Installation:
    def __init__(self, home, **variables):
        self.home = home
        self.variables = {"ORBWEAVE_HOME": str(home), **variables}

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
        """Start `scrapy` or `orbweave`, and return the process."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": PROJECT, **options}
        command = [BIN / program, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, text=True, **options)

    def finish(self, process, ok=True, stdin=None):
        """Wait for a process. `ok` says whether it should succeed; None takes either."""
        try:
            stdout, stderr = process.communicate(stdin, timeout=240)
        finally:
            process.kill()
        assert "Traceback" not in (stderr or ""), stderr
        assert ok is None or (process.returncode == 0) == ok, f"exit {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, *arguments, ok=True, stdin=""):
        return self.finish(self.start("orbweave", *arguments, stdin=subprocess.PIPE), ok, stdin)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def start_crawl(self, site=None, *arguments, **options):
        if site is not None:
            options["url"] = getattr(site, "url", site)
        pairs = [part for name, value in options.items() for part in ("-a", f"{name}={value}")]
        return self.start("scrapy", "crawl", "site", *pairs, *arguments)

    def crawl(self, site=None, *arguments, ok=True, **options):
        """`scrapy crawl site` on a Website or a URL. Keywords are spider options, and `arguments` go to Scrapy."""
        return self.finish(self.start_crawl(site, *arguments, **options), ok)

    def search(self, query="", **request):
        from engine.search.results import SearchRequest
        from engine.search.searcher import Searcher

        with self.store() as store, closing(Searcher(store)) as searcher:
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
