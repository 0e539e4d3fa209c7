"""The scheduler's decisions, as pure functions: which sites go into which job, where, and when again."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from engine.model import Site
from engine.operate.crawl_nodes import Node
from engine.options import DAY, HOUR
from engine.store.crawl.runs import Run
from engine.store.scheduling.claims import Claim
from engine.urls import host_of

SMALL_PAGES = 1000
GROUP_SITES = 25
FIRST_RETRY = 5.0
LAST_RETRY = 6 * HOUR
LONGEST_REST = HOUR / 4


@dataclass(frozen=True, slots=True)
class Standing:
    """All that the scheduler knows of a site."""

    site: Site
    claim: Claim
    run: Run | None = None  # its newest, whoever started it
    live: bool = False  # a living job is at work on it

    @property
    def busy(self) -> bool:
        return self.claim.job is not None or self.live

    @property
    def hosts(self) -> set[str]:
        """Those that its job will lease, as far as is known before the crawl."""
        return {host_of(url) for url in (self.site.options.url, self.site.landing_url) if url}

    @property
    def attempt(self) -> tuple[int, int, int]:
        """Stays the same until a crawl of the site has been accounted for."""
        return self.site.id, self.claim.last_run, self.claim.failures

    @property
    def new_run(self) -> Run | None:
        """Its newest run, if that has not been accounted for."""
        return self.run if self.run and self.run.id > self.claim.last_run else None

    def needs_deep_crawl(self, now: float, days: float) -> bool:
        """Only that can tell that no link reaches a page any more. A refresh sees to new and interrupted sites."""
        last = self.site.crawled_at
        return last is not None and self.site.pass_started is None and last + days * DAY <= now

    def crawl_is_over(self, going: Mapping[str, bool], now: float) -> bool:
        """Whether a crawl of it, scheduled or run by hand, has come to an end since it was last accounted for."""
        if self.live:
            return False
        if self.claim.job is None or (self.new_run and self.new_run.ending):
            return bool(self.new_run)
        return not going.get(self.claim.job, now < self.claim.until)

    def failure(self) -> str | None:
        """Why the crawl that is over failed, if it did."""
        if not (run := self.new_run):
            return "its job left no record in this store; see the job's log"
        if run.ending in (None, "failed", "disk_full"):
            return (run.message or run.ending or "its job died").rstrip(".")
        return None

    def after_crawl(self, now: float) -> tuple[int, float]:
        """Its failures in a row, and the earliest time for its next job."""
        run = self.new_run
        ended = run.ended_at if run and run.ended_at else now
        if self.failure():
            # A job that died after making progress is getting somewhere.
            failures = 1 if run and not run.ending and run.visited else self.claim.failures + 1
            return failures, ended + retry_delay(failures)
        if self.claim.job is None and run and run.ending == "finished":
            return 0, 0.0
        # On a large site some page is always due, and starting a process for each would cost more than the visit.
        # And whoever has stopped a crawl would not want it back at once.
        return 0, ended + min(self.site.options.min_interval / 4, LONGEST_REST)


@dataclass(frozen=True, slots=True)
class Job:
    sites: list[Standing]
    deep: bool = False


def retry_delay(failures: int) -> float:
    return min(FIRST_RETRY * 4.0 ** min(failures - 1, 10), LAST_RETRY)


def jobs_for(waiting: Iterable[Standing], deep: set[int], taken_hosts: set[str], slots: int) -> list[Job]:
    """Jobs for the waiting sites, longest waiting first. Small sites share one, as far as that leaves no slot idle."""
    hosts = set(taken_hosts)
    chosen = []
    for standing in sorted(waiting, key=lambda standing: standing.claim.until):
        # A second job on a host would only sit in a slot, waiting for the lease.
        if hosts.isdisjoint(standing.hosts):
            hosts |= standing.hosts
            chosen.append(standing)
    size = min(GROUP_SITES, -(-len(chosen) // max(slots, 1)))
    jobs: list[Job] = []
    filling: dict[str | None, Job] = {}
    for standing in chosen:
        region = standing.site.options.region
        if standing.site.id in deep or not _small(standing):
            jobs.append(Job([standing], standing.site.id in deep))
        elif region in filling and len(filling[region].sites) < size:
            filling[region].sites.append(standing)
        else:
            filling[region] = Job([standing])
            jobs.append(filling[region])
    return jobs


def _small(standing: Standing) -> bool:
    """A site that keeps killing its job goes alone, so that it takes no others down."""
    if not (run := standing.run):
        return True
    return (run.pages or 0) <= SMALL_PAGES and not (standing.claim.failures > 1 and run.ending is None)


def nodes_for(standing: Standing, loads: Mapping[Node, set[str]]) -> list[Node]:
    """The nodes of the site's region, or all if none of those is up, least busy first."""
    region = (standing.site.options.region or "").casefold()
    near = [node for node in loads if node.region and node.region.casefold() == region] or list(loads)
    # A node on which every job dies at once is always the least busy, so a retry goes elsewhere.
    others = [node for node in near if not (standing.claim.failures and node.name == standing.claim.node)]
    return sorted(others or near, key=lambda node: len(loads[node]))


def free_slots(waiting: Iterable[Standing], loads: Mapping[Node, set[str]], limit: int) -> int:
    """How many more jobs fit on the nodes that these sites may go to."""
    usable = {node for standing in waiting for node in nodes_for(standing, loads)}
    return sum(max(limit - len(loads[node]), 0) for node in usable)
