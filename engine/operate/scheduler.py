"""Starts crawls of the sites that are due, locally or on scrapyd. Its state is in the store."""

import logging
import math
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from engine.errors import BadInput, Unavailable
from engine.model import Site
from engine.operate import crawl_nodes, repairs, schedule_policy, site_secrets
from engine.operate.crawl_nodes import CrawlNode
from engine.operate.index_upkeep import INDEX, IndexUpkeep
from engine.operate.node_status import NodePool, Outages
from engine.operate.schedule_outlook import read_states
from engine.operate.schedule_policy import PlannedJob, SiteState
from engine.store.crawl import frontier
from engine.store.database import Store
from engine.store.scheduling import claims, embedding_jobs, heartbeats

RESTART_SECONDS = 60

_STORE = "The store"

log = logging.getLogger(__name__)


def crawl_now(store: Store, site: Site) -> bool:
    """Start a deep crawl, with or without a free slot or a running scheduler. False if the site has a crawl already.

    If this process lacks the site's secret, a running scheduler that has it gets the work. With none, raises BadInput.
    """
    return Scheduler(store).crawl_now(site)


@contextmanager
def scheduling_in_background(store: Store) -> Iterator[None]:
    """Run a scheduler in a thread until the block ends. Its local crawls are then stopped, and can be resumed."""
    scheduler, stop = Scheduler(store), threading.Event()

    def keep_running() -> None:
        while not stop.is_set():
            try:
                scheduler.run(stop)
            except Exception:  # no service manager would notice that this thread has died
                log.exception("The scheduler failed. It starts again in %d seconds.", RESTART_SECONDS)
                stop.wait(RESTART_SECONDS)

    thread = threading.Thread(target=keep_running, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(crawl_nodes.STOP_SECONDS)


class Scheduler:
    def __init__(self, store: Store) -> None:
        self._store, self._settings = store, store.settings
        self._pool = NodePool(crawl_nodes.configured(store.settings))
        self._states: list[SiteState] = []
        self._outages = Outages()
        self._scrubber, self._index = repairs.Scrubber(store), IndexUpkeep(store, self._pool, self._outages)
        self._id = uuid.uuid4().hex
        self._without_secret: set[int] = set()  # the ids of the sites that are left to other schedulers
        self._reported_without_secret: set[int] = set()
        self._heartbeat_sent = 0.0

    def run(self, stop: threading.Event) -> None:
        """Keep every site fresh until `stop` is set, through outages of the store, the index and the nodes."""
        log.info("Scheduling crawls on %s.", ", ".join(node.name for node in self._pool.nodes))
        while not stop.is_set():
            try:
                self._scrubber.step()
                self._poll()
                self._note_missing_secrets()
                self._send_heartbeat()
                self._start_all(self._waiting(), stop)
                self._catch_up()
                self._outages.end(_STORE)
            except Unavailable as error:
                self._outages.note(_STORE, error)
            stop.wait(self._settings.schedule_seconds)
        self._shut_down()

    def run_once(self, stop: threading.Event) -> None:
        """Crawl the sites that are due now, and wait for them and the index. Raises Unavailable for what failed."""
        self._scrubber.step()
        self._poll()
        self._note_missing_secrets()
        failed = self._crawl_and_wait(self._waiting(), stop)
        if not stop.is_set():
            self._catch_up()
            self._crawl_and_wait([], stop)
        if stop.is_set():
            self._shut_down()
            return
        problems = [f"These sites failed: {', '.join(failed)}. `orbweave status` says why."] if failed else []
        left = [state.site for state in self._due() if state.site.id in self._without_secret]
        if names := [site.name for site in left if not self._has_scheduler(site)]:
            problems.append(f"These sites are due, and no running scheduler has their secrets: {', '.join(names)}.")
        if INDEX in self._outages:
            problems.append(f"The pages are stored, but the index is behind. {self._outages[INDEX]}")
        if problems:
            raise Unavailable(" ".join(problems))

    def crawl_now(self, site: Site) -> bool:
        self._poll()
        idle = [state for state in self._states if state.site.id == site.id and not state.busy]
        if not idle:
            return False
        if secrets := site_secrets.missing(self._settings, idle[0].site):
            self._leave_to_another(idle[0], secrets)
            return True
        started = self._start_job(PlannedJob(idle, deep=True), limit=math.inf)
        self._pool.require_a_node()
        return started

    def _crawl_and_wait(self, due: list[SiteState], stop: threading.Event) -> list[str]:
        """Give each of these sites one crawl, wait for all our jobs, and name the sites that failed."""
        attempts, site_ids = {state.attempt for state in due}, {state.site.id for state in due}
        while not stop.is_set():
            waiting = [state for state in self._waiting() if state.attempt in attempts]
            ours = [state for state in self._states if state.site.id in site_ids]
            if not (waiting or self._pool.unfinished or any(state.claim.job for state in ours)):
                return [state.site.name for state in ours if state.claim.failures]
            self._start_all(waiting, stop)
            self._pool.require_a_node()
            stop.wait(min(self._settings.schedule_seconds, 1))
            self._poll()
        return []

    def _poll(self) -> None:
        """Read each site's state. The nodes are asked first, so the runs of every ended job are already stored."""
        with self._store.read() as db:
            embedding = embedding_jobs.names(db)
        unfinished, now = self._pool.poll(embedding), time.time()
        self._states = [
            self._record_result(state, now) if state.crawl_is_over(unfinished, now) else state
            for state in self._read(now)
        ]
        if running := [job for job in unfinished if unfinished[job]]:
            with self._store.write() as db:
                claims.renew(db, running, now + self._settings.lease_seconds + self._settings.schedule_seconds)
        with self._store.read() as db:
            for node, load in self._pool.loads.items():
                load |= claims.jobs_on(db, node.name)

    def _read(self, now: float) -> list[SiteState]:
        with self._store.read() as db:
            return read_states(db, self._settings, now)

    def _record_result(self, state: SiteState, now: float) -> SiteState:
        """Release the claim on a site whose crawl has ended, and set the earliest time for its next crawl."""
        failures, until = state.after_crawl(now)
        if not (released := self._release(state, until=until, failures=failures)):
            return state
        name, run = state.site.name, state.new_run
        if state.claim.job and failures:
            log.warning("%s failed: %s. Next try in %.0f s.", name, state.failure(), max(until - now, 0))
        elif state.claim.job and run:
            log.info("%s: %s after %d visits.", name, run.ending, run.visited)
        return released

    def _release(self, state: SiteState, **values: float) -> SiteState | None:
        last_run = state.run.id if state.run else 0
        with self._store.write() as db:
            claim = claims.compare_and_set(db, state.claim, job=None, last_run=last_run, **values)
        return replace(state, claim=claim) if claim else None

    def _due(self) -> list[SiteState]:
        now, days = time.time(), self._settings.deep_crawl_days
        with self._store.read() as db:
            with_work = set(frontier.due_sites(db, now))
        return [
            state
            for state in self._states
            if not state.busy and state.next_crawl(now, now if state.site.id in with_work else None, days) == now
        ]

    def _waiting(self) -> list[SiteState]:
        """The sites that are due, and that this process can crawl."""
        return [state for state in self._due() if state.site.id not in self._without_secret]

    def _note_missing_secrets(self) -> None:
        lacking = [(state.site, site_secrets.missing(self._settings, state.site)) for state in self._states]
        for site, names in lacking:
            if names and site.id not in self._without_secret:
                log.warning("%s is left to a scheduler that has %s.", site.name, " and ".join(names))
        self._without_secret = {site.id for site, names in lacking if names}

    def _has_scheduler(self, site: Site) -> bool:
        """Whether a running scheduler has the site's secrets."""
        with self._store.read() as db:
            return any(site.id not in without_secret for without_secret in heartbeats.running(db, time.time()))

    def _leave_to_another(self, state: SiteState, secrets: list[str]) -> None:
        """Queue all pages of a site, and end its rest, so that the scheduler with its secrets starts it."""
        if not self._has_scheduler(state.site):
            raise BadInput(
                f"{state.site.name} needs {' and '.join(secrets)}. Neither this process nor any running scheduler "
                "has that. Start `orbweave serve` or `orbweave schedule` where it is set."
            )
        with self._store.write() as db:
            frontier.add_all(db, state.site.id, state.site.options.depth_limit)
            claims.compare_and_set(db, state.claim, until=0)

    def _send_heartbeat(self) -> None:
        now, seconds = time.time(), self._settings.lease_seconds
        if now < self._heartbeat_sent + seconds / 3 and self._without_secret == self._reported_without_secret:
            return
        with self._store.write() as db:
            heartbeats.renew(db, self._id, self._without_secret, now, now + seconds + self._settings.schedule_seconds)
        self._heartbeat_sent, self._reported_without_secret = now, self._without_secret

    def _start_all(self, waiting: list[SiteState], stop: threading.Event) -> None:
        limit, days, now = self._settings.schedule_jobs, self._settings.deep_crawl_days, time.time()
        deep = {state.site.id for state in waiting if state.needs_deep_crawl(now, days)}
        taken_hosts = {host for state in self._states if state.busy for host in state.hosts}
        slots = schedule_policy.free_slots(waiting, self._pool.loads, limit)
        for job in schedule_policy.jobs_for(waiting, deep, taken_hosts, slots):
            if not stop.is_set():
                self._start_job(job, limit)

    def _start_job(self, job: PlannedJob, limit: float) -> bool:
        """Start a job on the least busy node. False if that is full, or another scheduler has claimed the sites."""
        while candidates := schedule_policy.nodes_for(job.sites[0], self._pool.loads):
            node, name = candidates[0], uuid.uuid4().hex
            if len(self._pool.loads[node]) >= limit or not (won := self._claim(job, name, node, limit)):
                return False
            site_ids = ",".join(str(state.site.id) for state in won)
            arguments = {"recheck" if job.deep else "due": site_ids}
            if self._pool.start(node, name, arguments, ", ".join(state.site.name for state in won)):
                return True
            job = replace(job, sites=[self._release(state, until=0) or state for state in won])
        return False

    def _claim(self, job: PlannedJob, name: str, node: CrawlNode, limit: float) -> list[SiteState]:
        """Claim the job's sites, and return those that were still free. Empty if the node has just become full."""
        until = time.time() + crawl_nodes.START_SECONDS + self._settings.lease_seconds
        with self._store.write() as db:
            self._pool.loads[node] |= claims.jobs_on(db, node.name)
            return [
                replace(state, claim=claim)
                for state in (job.sites if len(self._pool.loads[node]) < limit else ())
                if (claim := claims.compare_and_set(db, state.claim, job=name, node=node.name, until=until))
            ]

    def _catch_up(self) -> None:
        self._index.step(is_crawling=any(self._pool.loads.values()) or any(state.busy for state in self._states))

    def _shut_down(self) -> None:
        self._release_without_penalty([job for node in self._pool.nodes for job in node.stop_own_jobs()])
        with suppress(Unavailable), self._store.write() as db:  # it would expire soon anyway
            heartbeats.remove(db, self._id)
        log.info("Stopped.")

    def _release_without_penalty(self, names: list[str]) -> None:
        """Release the sites of jobs that this scheduler stopped, so that they can be started again at once."""
        for state in self._read(time.time()) if names else ():
            if state.claim.job in names:
                self._release(state, until=0)
