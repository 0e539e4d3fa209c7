"""Start the servers, crawl, break things on the way, and check what is left."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TypeVar

from benchmarks.many_sites import Sites, crowded, visitors
from benchmarks.servers import BIN, PROJECT, PgBouncer, Postgres, Scrapyd, SearchNode, Server, wait_until
from engine.config import Settings
from engine.errors import Unavailable
from engine.index.sync import Sync
from engine.index.sync.backlog import read_backlog
from engine.store.crawl import sites as site_rows
from engine.store.database import Store
from engine.store.scheduling import embedding_jobs
from engine.store.signals import page_signals

S = TypeVar("S", bound=Server)

PATIENCE_SECONDS = 900
DELAY_SECONDS = 1  # so that on a fast machine, too, the crawl outlasts the failures


class Drill:
    def __init__(self, folder: Path, sites: Sites, stack: ExitStack) -> None:
        self.folder, self.sites, self._stack = folder, sites, stack
        self._began = time.monotonic()
        self.manager = self._own(SearchNode(folder / "search-1"))
        self.manager.wait_for_green(nodes=1)
        self.joiner = self._own(SearchNode(folder / "search-2", joins=self.manager))
        self.postgres = self._own(Postgres(folder / "postgres"))
        self.pooler = self._own(PgBouncer(folder / "pgbouncer", self.postgres.url))
        self.joiner.wait_for_green(nodes=2)
        variables = self._variables("drill").items()
        given = {name.removeprefix("ORBWEAVE_").lower(): value for name, value in variables if "ORBWEAVE_" in name}
        settings = Settings.model_validate(given)
        self.store = stack.enter_context(Store(settings))
        conf = (PROJECT / "deploy/scrapyd.conf").read_text()
        conf = conf.replace("runner = crawler.scrapyd_runner", "runner = benchmarks.drill.runner\nmax_proc = 5")
        self.nodes = [self._own(Scrapyd(folder / name, self._variables(name), conf)) for name in ("node-1", "node-2")]

    def _own(self, server: S) -> S:
        self._stack.callback(server.stop)
        return server

    def _variables(self, name: str) -> dict[str, str]:
        """Each process has a home of its own, as it would on a machine of its own."""
        return {
            "PYTHONPATH": str(PROJECT),
            "ORBWEAVE_HOME": str(self.folder / name / "home"),
            "ORBWEAVE_DATABASE_URL": self.pooler.url,
            "ORBWEAVE_ELASTICSEARCH_URL": f"{self.joiner.api.base_url},{self.manager.api.base_url}",
            "ORBWEAVE_SHARDS": "2",
            "ORBWEAVE_REPLICAS": "1",
        }

    def say(self, news: str) -> None:
        print(f"{time.monotonic() - self._began:5.0f} s {len(self.sites.served):7,} pages fetched  {news}", flush=True)

    def run(self) -> None:
        self._start_crawling()
        for share, step in (
            (0.1, self._send_a_rival),
            (0.25, self._kill_a_crawler),
            (0.45, self._restart_postgres),
            (0.65, self._restart_a_search_node),
        ):
            self._wait_for(share)
            step()
        wait_until(self._settled, "the crawl to end and the index to catch up", PATIENCE_SECONDS)
        self.joiner.wait_for_green(nodes=2)
        self.say("All is quiet.")

    def _start_crawling(self) -> None:
        with self.store.write() as db:
            for url in self.sites.homes:
                site_rows.register(db, {"url": url, "delay": DELAY_SECONDS})
        for name in ("scheduler-1", "scheduler-2"):
            variables = self._variables(name) | {"ORBWEAVE_SCRAPYD_URL": ",".join(node.url for node in self.nodes)}
            self._own(Server(self.folder / name, [BIN / "orbweave", "schedule"], variables))
        self.say(f"Added {len(self.sites.homes)} sites, and started two schedulers.")

    def _wait_for(self, share: float) -> None:
        pages = share * len(self.sites.homes) * self.sites.pages
        wait_until(lambda: len(self.sites.served) >= pages, f"{pages:.0f} pages", PATIENCE_SECONDS)
        if len(self.sites.served) == len(self.sites.urls()):
            raise TimeoutError("The crawl ended before everything had failed. Give it more pages.")

    def _send_a_rival(self) -> None:
        """The schedulers' claims keep their jobs apart, so only a job from outside puts the leases to the test."""
        self._rival = self.nodes[0].log_of(self.nodes[0].schedule())
        wait_until(lambda: self._rival.exists() and "Spider opened" in self._rival.read_text(), "the rival job")
        self.say("Sent a rival job after every due site, the busy ones too.")

    def _kill_a_crawler(self) -> None:
        scheduled = {job["pid"] for node in self.nodes for job in node.jobs("running") if job["id"] != self._rival.stem}
        os.kill(next(hit.job for hit in reversed(self.sites.log) if hit.job in scheduled), signal.SIGKILL)
        self.say("Killed a crawler with SIGKILL.")

    def _restart_postgres(self) -> None:
        self.postgres.stop()
        self.say("Stopped PostgreSQL.")
        time.sleep(5)
        self.postgres.start()
        self.say("Started PostgreSQL.")

    def _restart_a_search_node(self) -> None:
        self.joiner.stop()
        self.say("Stopped the search node that comes first in ORBWEAVE_ELASTICSEARCH_URL.")
        before = self._writes()
        wait_until(lambda: self._writes() > before, "writes to fail over", PATIENCE_SECONDS)
        self.say("Pages reach the other one.")
        self.joiner.start()
        self.say("Started the search node.")

    def _writes(self) -> int:
        """The number of documents that the first node has indexed."""
        [node] = self.manager.api.get("/_nodes/_local/stats/indices/indexing").json()["nodes"].values()
        return int(node["indices"]["indexing"]["index_total"])

    def _settled(self) -> bool:
        with suppress(Unavailable), self.store.read() as db:
            crawled = all(site.crawled_at and not site.pass_started for site in site_rows.every(db))
            backlog = read_backlog(self.store, time.time())
            jobs = {job["id"] for node in self.nodes for job in node.jobs("pending", "running")}
            return crawled and not any(backlog) and jobs <= embedding_jobs.names(db)
        return False

    def verdict(self) -> bool:
        wanted, faults = self.sites.urls(), 0
        for node in (self.manager, self.joiner):
            found = Counter(node.urls(self.store.settings.index))
            missing, extra = len(wanted - found.keys()), (found - Counter(wanted)).total()
            print(f"{node.folder.name}: {found.total():,} documents, {missing} pages missing, {extra} twice or unknown")
            faults += missing + extra
        log = self.sites.log
        shared, at_once = sum(len(spans) > 1 for spans in visitors(log).values()), len(crowded(log))
        print(f"The sites logged {len(log):,} requests from {len({hit.job for hit in log})} jobs.")
        print(f"{shared} sites passed from one job to another, and {at_once} had two jobs at once.")
        turned_away = self._rival.read_text().count("is being crawled by")
        print(f"The rival job was turned away from {turned_away} hosts.")
        overlaps, differing = self._count_overlapping_writes(), self._count_changed_by_rebuild()
        print(f"{overlaps} writes to the index from one scrapyd node overlapped a write from the other.")
        print(f"A rebuild from the store changes {differing} documents.")
        return not (faults or at_once or differing) and turned_away > 0 and overlaps > 0

    def _count_overlapping_writes(self) -> int:
        logs = ((node.folder / "writes").read_text().splitlines() for node in self.nodes)
        first, second = ([tuple(map(float, line.split())) for line in log] for log in logs)
        return sum(any(began < end and start < ended for start, end in second) for began, ended in first)

    def _count_changed_by_rebuild(self) -> int:
        """Jobs that index side by side must end with the anchor text and ranks that one process gives."""
        before = self._digests()
        with closing(Sync(self.store)) as sync:
            sync.rebuild()
        return len(self._digests().items() - before.items())

    def _digests(self) -> dict[int, int]:
        with self.store.read() as db:
            return {page_id: row.digest for page_id, row in page_signals.by_ids(db, page_signals.every_id(db)).items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drill")
    parser.add_argument("--sites", type=int, default=200)
    parser.add_argument("--pages", type=int, default=50, help="of each site")
    parser.add_argument("--keep", action="store_true", help="keep the logs and data of a drill that passed")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="orbweave-drill-"))
    folder.chmod(0o755)  # under root, the servers run as "nobody"
    print(f"Starting the servers. Their logs are in {folder}.", flush=True)
    try:
        with ExitStack() as stack:
            drill = Drill(folder, Sites(arguments.sites, arguments.pages), stack)
            drill.run()
            passed = drill.verdict()
    except (TimeoutError, ChildProcessError, KeyboardInterrupt) as error:
        sys.exit(f"FAILED. {error or 'Interrupted.'}")
    if not passed:
        sys.exit("FAILED.")
    if not arguments.keep:
        shutil.rmtree(folder)
    print("PASSED.")


if __name__ == "__main__":
    main()
