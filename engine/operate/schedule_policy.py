"""The scheduler's decisions, as pure functions: which sites go into which job, where, and when again."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from engine.model import Site
from engine.operate.crawl_nodes import CrawlNode
from engine.options import DAY, HOUR
from engine.store.crawl.runs import Run
from engine.store.scheduling.claims import Claim
from engine.urls import host_of

SMALL_PAGES = 1000
GROUP_SITES = 25
FIRST_RETRY = 5.0
LAST_RETRY = 6 * HOUR
LONGEST_REST = HOUR / 4  # a site's rest is the pause between the end of one job and the start of its next


@dataclass(frozen=True, slots=True)
class SiteState:
    """All that the scheduler knows of a site."""

    site: Site
    claim: Claim
    run: Run | None = None  # the site's latest run, scheduled or started by hand
    live: bool = False  # a running job is crawling it

    @property
    def busy(self) -> bool:
        return self.claim.job is not None or self.live

    @property
    def hosts(self) -> set[str]:
        """The hosts that the site's job will lease, as far as they are known before the crawl."""
        return {host_of(url) for url in (self.site.options.url, self.site.landing_url) if url}

    @property
    def attempt(self) -> tuple[int, int, int]:
        """Identifies the next attempt to crawl the site. It changes when the scheduler records a crawl's result."""
        return self.site.id, self.claim.last_run, self.claim.failures

    @property
    def new_run(self) -> Run | None:
        """The latest run, unless the scheduler has already recorded its result."""
        return self.run if self.run and self.run.id > self.claim.last_run else None

    def is_resting(self, now: float) -> bool:
        """Whether its next job must wait. No wait is longer than LAST_RETRY, unless a wrong clock has set it."""
        return now < self.claim.until <= now + LAST_RETRY

    def is_starting(self, now: float) -> bool:
        return self.claim.job is not None and not self.new_run and now < self.claim.until

    def needs_deep_crawl(self, now: float, days: float) -> bool:
        """Whether the last deep crawl is this many days old. Only a deep crawl finds pages that lost their links."""
        last = self.site.crawled_at
        return last is not None and self.site.pass_started is None and last + days * DAY <= now

    def next_crawl(self, now: float, first_visit: float | None, deep_days: float) -> float | None:
        """When a scheduler will start the site, given when its first page falls due. Never before `now`."""
        if self.site.options.folder:
            return None  # it changes only with a build, and may be on another machine
        deep = self.site.crawled_at + deep_days * DAY if self.site.crawled_at else now
        rest_ends = self.claim.until if self.is_resting(now) else now
        if self.new_run and not self.live:
            rest_ends = min(self.after_crawl(now)[1], now + LAST_RETRY)
        return max(min(deep, first_visit or deep), rest_ends, now)

    def crawl_is_over(self, unfinished: Mapping[str, bool], now: float) -> bool:
        """Whether a crawl has ended whose result is not recorded yet. `unfinished` has the nodes' jobs, by name."""
        if self.live:
            return False
        if self.claim.job is None or (self.new_run and self.new_run.ending):
            return bool(self.new_run)
        # A job that no node knows may be about to start. But if it has left a run that no process works on, it has
        # died.
        return not unfinished.get(self.claim.job, self.is_starting(now))

    def failure(self) -> str | None:
        """Why the crawl that has just ended failed. None if it didn't."""
        if not (run := self.new_run):
            return "its job left no record in this store; see the job's log"
        if run.ending in (None, "failed", "disk_full"):
            return (run.message or run.ending or "its job died").rstrip(".")
        return None

    def after_crawl(self, now: float) -> tuple[int, float]:
        """The site's number of failures in a row, and the earliest time for its next job."""
        run = self.new_run
        ended = run.ended_at if run and run.ended_at else now
        if self.failure():
            # A job that crashed after visiting pages made progress, so the back-off starts again from its shortest.
            failures = 1 if run and not run.ending and run.visited else self.claim.failures + 1
            return failures, ended + retry_delay(failures)
        if self.claim.job is None and run and run.ending == "finished":
            return 0, 0.0
        # On a large site some page is always due, and starting a process for each would cost more than the visit.
        # The rest also keeps a crawl that a user has stopped from restarting at once.
        return 0, ended + min(self.site.options.min_interval / 4, LONGEST_REST)


@dataclass(frozen=True, slots=True)
class PlannedJob:
    sites: list[SiteState]
    deep: bool = False


def retry_delay(failures: int) -> float:
    return min(FIRST_RETRY * 4.0 ** min(failures - 1, 10), LAST_RETRY)


def jobs_for(waiting: Iterable[SiteState], deep: set[int], taken_hosts: set[str], slots: int) -> list[PlannedJob]:
    """Plan jobs for the waiting sites, the longest waiting first.

    Small sites share a job, unless that leaves a slot idle.
    """
    hosts = set(taken_hosts)
    chosen = []
    for state in sorted(waiting, key=lambda state: state.claim.until):
        # A second job on a host would only sit in a slot, waiting for the lease.
        if hosts.isdisjoint(state.hosts):
            hosts |= state.hosts
            chosen.append(state)
    size = min(GROUP_SITES, -(-len(chosen) // max(slots, 1)))
    jobs: list[PlannedJob] = []
    filling: dict[str | None, PlannedJob] = {}
    for state in chosen:
        region = state.site.options.region
        if state.site.id in deep or not _small(state):
            jobs.append(PlannedJob([state], state.site.id in deep))
        elif region in filling and len(filling[region].sites) < size:
            filling[region].sites.append(state)
        else:
            filling[region] = PlannedJob([state])
            jobs.append(filling[region])
    return jobs


def _small(state: SiteState) -> bool:
    """Whether the site may share a job. One that keeps crashing its job may not, or it would stop the others."""
    if not (run := state.run):
        return True
    return (run.pages or 0) <= SMALL_PAGES and not (state.claim.failures > 1 and run.ending is None)


def nodes_for(state: SiteState, loads: Mapping[CrawlNode, set[str]]) -> list[CrawlNode]:
    """The nodes of the site's region, or all if none of those is up, least busy first."""
    region = (state.site.options.region or "").casefold()
    near = [node for node in loads if node.region and node.region.casefold() == region] or list(loads)
    # A node on which every job dies at once is always the least busy, so a retry goes elsewhere.
    others = [node for node in near if not (state.claim.failures and node.name == state.claim.node)]
    return sorted(others or near, key=lambda node: len(loads[node]))


def free_slots(waiting: Iterable[SiteState], loads: Mapping[CrawlNode, set[str]], limit: int) -> int:
    """How many more jobs fit on the nodes that these sites may go to."""
    usable = {node for state in waiting for node in nodes_for(state, loads)}
    return sum(max(limit - len(loads[node]), 0) for node in usable)
