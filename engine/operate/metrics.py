"""Prometheus metrics. Crawls are other processes, so their figures come from the store. No site is named."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from engine.errors import Unavailable
from engine.operate import health
from engine.options import DAY
from engine.store.database import Store
from engine.store.reports import installation_totals

CONTENT_TYPE = CONTENT_TYPE_PLAIN_0_0_4

_LEVELS = {
    "sites": "Known sites.",
    "sites_failing": "Sites whose last scheduled crawl failed.",
    "jobs_running": "Crawling processes with a live heartbeat.",
    "frontier_pages": "URLs waiting to be fetched.",
    "held_pages": "Removals and overwrites waiting for an operator to confirm them.",
    "index_lag_pages": "Pages whose latest change has not reached the index.",
}
_WORK = {
    "visited": "URLs visited",
    "added": "Pages that entered the results",
    "changed": "Pages whose text changed",
    "removed": "Pages that left the results",
    "errors": "Visits that failed",
    "bytes": "Bytes downloaded",
}

_searches = Histogram(
    "orbweave_search_seconds",
    "Time that this process took to answer searches.",
    ["outcome"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
    registry=None,
)


def observe_search(seconds: float, outcome: str) -> None:
    """Record one search in the metrics. `outcome` is one of a few fixed words, never a searcher's text."""
    _searches.labels(outcome).observe(seconds)


def render(store: Store) -> bytes:
    registry = CollectorRegistry()
    registry.register(_searches)
    registry.register(_Installation(store))
    return generate_latest(registry)


@dataclass(frozen=True)
class _Installation:
    store: Store

    def collect(self) -> Iterator[Metric]:
        state = health.check(self.store)
        yield GaugeMetricFamily("orbweave_healthy", "1 when /healthz answers 200.", state.ok)
        meaning = "Sites and pages whose change of access has not reached the cluster."
        yield GaugeMetricFamily("orbweave_index_unwritten_access_changes", meaning, state.unwritten_access_changes)
        if state.documents is not None:
            yield GaugeMetricFamily("orbweave_index_documents", "Documents in the index.", state.documents)
        try:
            yield from self._crawls()
        except Unavailable:
            return  # orbweave_healthy has said so, and the searches' figures still count

    def _crawls(self) -> Iterator[Metric]:
        # Old runs are dropped from the store, so totals would fall, which Prometheus takes for a restart.
        now = time.time()
        with self.store.read() as db:
            levels, work = installation_totals.levels(db, now), installation_totals.work_since(db, now - DAY)
            endings, last = installation_totals.endings_since(db, now - DAY), installation_totals.last_finished(db)
        for name, meaning in _LEVELS.items():
            yield GaugeMetricFamily(f"orbweave_{name}", meaning, levels[name])
        for name, meaning in _WORK.items():
            yield GaugeMetricFamily(f"orbweave_crawl_{name}_24h", f"{meaning}, in the last day's runs.", work[name])
        runs = GaugeMetricFamily("orbweave_crawl_runs_24h", "Runs that ended in the last day.", labels=["ending"])
        for ending, count in ({"finished": 0, "failed": 0} | endings).items():
            runs.add_metric([ending], count)
        yield runs
        yield GaugeMetricFamily("orbweave_crawl_finished_timestamp_seconds", "When a run last finished.", last or 0)
