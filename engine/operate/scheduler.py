"""Starts crawls of the sites that are due, locally or on scrapyd. Its state is in the store."""

import logging
import math
import threading
import time
import uuid
from contextlib import closing
from dataclasses import replace

from engine.errors import OrbweaveError, Unavailable
from engine.model import Site
from engine.operate import cluster_access, crawl_nodes, repairs, schedule_policy
from engine.operate.crawl_nodes import Node
from engine.operate.node_status import Fleet, Outages
from engine.operate.schedule_policy import Job, Standing
from engine.store.crawl import frontier, runs, sites
from engine.store.database import Store
from engine.store.indexing import index_queue
from engine.store.scheduling import claims, jobs
from engine.store.scheduling.claims import Claim

SYNC_SECONDS = 5

_STORE, _INDEX = "The store", "The index"
_NO_SITE = "0"  # a job with this id to refresh only brings the index up to date

log = logging.getLogger(__name__)


def crawl_now(store: Store, site: Site) -> bool:
    """Start a deep crawl, with or without a free slot or a running scheduler. False if the site has a crawl already."""
    return Scheduler(store).crawl_now(site)


class Scheduler:
    def __init__(self, store: Store) -> None:
        self._store, self._settings = store, store.settings
        self._fleet = Fleet(crawl_nodes.configured(store.settings))
        self._standings: list[Standing] = []
        self._outages = Outages()
        self._scrubber = repairs.Scrubber(store)
        self._index_check_due = time.monotonic()

    def run(self, stop: threading.Event) -> None:
        """Keep every site fresh until `stop` is set, through outages of the store, the index and the nodes."""
        log.info("Scheduling crawls on %s.", ", ".join(node.name for node in self._fleet.nodes))
        while not stop.is_set():
            try:
                self._scrubber.step()
                self._survey()
                self._start_all(self._waiting(), stop)
                self._catch_up()
                self._outages.end(_STORE)
            except Unavailable as error:
                self._outages.note(_STORE, error)
            stop.wait(self._settings.schedule_seconds)
        self._leave()

    def run_once(self, stop: threading.Event) -> None:
        """Crawl the sites that are due now, and wait for them and the index. Raises Unavailable for what failed."""
        self._scrubber.step()
        self._survey()
        failed = self._see_through(self._waiting(), stop)
        if not stop.is_set():
            self._catch_up()
            self._see_through([], stop)
        if stop.is_set():
            self._leave()
            return
        problems = [f"These sites failed: {', '.join(failed)}. `orbweave status` says why."] if failed else []
        if _INDEX in self._outages:
            problems.append(f"The pages are stored, but the index is behind. {self._outages[_INDEX]}")
        if problems:
            raise Unavailable(" ".join(problems))

    def crawl_now(self, site: Site) -> bool:
        self._survey()
        idle = [standing for standing in self._standings if standing.site.id == site.id and not standing.busy]
        if not idle:
            return False
        started = self._place(Job(idle, deep=True), limit=math.inf)
        self._fleet.need_a_node()
        return started

    def _see_through(self, due: list[Standing], stop: threading.Event) -> list[str]:
        """Give each of these sites one crawl, wait for all our jobs, and name the sites that failed."""
        attempts, site_ids = {standing.attempt for standing in due}, {standing.site.id for standing in due}
        while not stop.is_set():
            waiting = [standing for standing in self._waiting() if standing.attempt in attempts]
            ours = [standing for standing in self._standings if standing.site.id in site_ids]
            if not (waiting or self._fleet.unfinished or any(standing.claim.job for standing in ours)):
                return [standing.site.name for standing in ours if standing.claim.failures]
            self._start_all(waiting, stop)
            self._fleet.need_a_node()
            stop.wait(min(self._settings.schedule_seconds, 1))
            self._survey()
        return []

    def _survey(self) -> None:
        """Ask the nodes, then the store, so that the runs of every job seen to be over are there to read."""
        going, now = self._fleet.survey(), time.time()
        self._standings = [
            self._account(standing, now) if standing.crawl_is_over(going, now) else standing
            for standing in self._read(now)
        ]
        if running := [job for job in going if going[job]]:
            with self._store.write() as db:
                claims.renew(db, running, now + self._settings.lease_seconds + self._settings.schedule_seconds)
        with self._store.read() as db:
            for node, load in self._fleet.loads.items():
                load |= claims.jobs_on(db, node.name)

    def _read(self, now: float) -> list[Standing]:
        with self._store.read() as db:
            known, before = claims.every(db), runs.latest(db)
            live, latest = jobs.running(db, self._settings.home, now), runs.latest(db)
            # A run that began or ended between these reads must not pass for one whose job died.
            return [
                Standing(
                    site,
                    known.get(site.id, Claim(site.id)),
                    latest.get(site.id),
                    site.id in live or before.get(site.id) != latest.get(site.id),
                )
                for site in sites.every(db)
                if not site.options.spider
            ]

    def _account(self, standing: Standing, now: float) -> Standing:
        """Release a site whose crawl is over, and set when it may have the next."""
        failures, until = standing.after_crawl(now)
        if not (released := self._release(standing, until=until, failures=failures)):
            return standing
        name, run = standing.site.name, standing.new_run
        if standing.claim.job and failures:
            log.warning("%s failed: %s. Next try in %.0f s.", name, standing.failure(), max(until - now, 0))
        elif standing.claim.job and run:
            log.info("%s: %s after %d visits.", name, run.ending, run.visited)
        return released

    def _release(self, standing: Standing, **values: float) -> Standing | None:
        last_run = standing.run.id if standing.run else 0
        with self._store.write() as db:
            claim = claims.advance(db, standing.claim, job=None, last_run=last_run, **values)
        return replace(standing, claim=claim) if claim else None

    def _waiting(self) -> list[Standing]:
        now, days = time.time(), self._settings.deep_crawl_days
        with self._store.read() as db:
            due = set(frontier.due_sites(db, now))
        return [
            standing
            for standing in self._standings
            if not standing.busy and standing.claim.until <= now
            if standing.site.id in due or not standing.site.crawled_at or standing.needs_deep_crawl(now, days)
        ]

    def _start_all(self, waiting: list[Standing], stop: threading.Event) -> None:
        limit, days, now = self._settings.schedule_jobs, self._settings.deep_crawl_days, time.time()
        deep = {standing.site.id for standing in waiting if standing.needs_deep_crawl(now, days)}
        taken_hosts = {host for standing in self._standings if standing.busy for host in standing.hosts}
        slots = schedule_policy.free_slots(waiting, self._fleet.loads, limit)
        for job in schedule_policy.jobs_for(waiting, deep, taken_hosts, slots):
            if not stop.is_set():
                self._place(job, limit)

    def _place(self, job: Job, limit: float) -> bool:
        """Start a job on the best node that takes it. False if that is full, or others have claimed the sites."""
        while candidates := schedule_policy.nodes_for(job.sites[0], self._fleet.loads):
            node, name = candidates[0], uuid.uuid4().hex
            if len(self._fleet.loads[node]) >= limit or not (won := self._claim(job, name, node, limit)):
                return False
            site_ids = ",".join(str(standing.site.id) for standing in won)
            arguments = {"recheck" if job.deep else "due": site_ids}
            if self._fleet.start(node, name, arguments, ", ".join(standing.site.name for standing in won)):
                return True
            job = replace(job, sites=[self._release(standing, until=0) or standing for standing in won])
        return False

    def _claim(self, job: Job, name: str, node: Node, limit: float) -> list[Standing]:
        """The sites that no other scheduler got to first; none if one has just filled the node."""
        until = time.time() + crawl_nodes.START_SECONDS + self._settings.lease_seconds
        with self._store.write() as db:
            self._fleet.loads[node] |= claims.jobs_on(db, node.name)
            return [
                replace(standing, claim=claim)
                for standing in (job.sites if len(self._fleet.loads[node]) < limit else ())
                if (claim := claims.advance(db, standing.claim, job=name, node=node.name, until=until))
            ]

    def _catch_up(self) -> None:
        """Pages that were crawled while the cluster was down should not have to wait for the next crawl."""
        try:
            cluster_access.write(self._store)  # these can't wait for a job to end
        except OrbweaveError as error:
            self._outages.note(_INDEX, error)
            return
        if any(self._fleet.loads.values()) or any(standing.busy for standing in self._standings):
            return  # every job catches up as it ends
        self._repair_index()
        with self._store.read() as db:
            if not index_queue.count(db):
                return
        from engine.index.sync import Sync

        try:
            with closing(Sync(self._store)) as sync:
                report = sync.step(SYNC_SECONDS)
        except OrbweaveError as error:
            self._outages.note(_INDEX, error)
            return
        self._outages.end(_INDEX)
        if report.written or report.deleted:
            # The index takes writes again. Ranking links and folding copies can take long, so a job does the rest.
            for node in list(self._fleet.loads):
                if self._fleet.start(node, uuid.uuid4().hex, {"due": _NO_SITE}, "bringing the index up to date"):
                    break

    def _repair_index(self) -> None:
        if time.monotonic() < self._index_check_due:
            return
        try:
            repairs.repair_index(self._store)
        except OrbweaveError as error:
            self._outages.note(_INDEX, error)
        else:
            self._outages.end(_INDEX)
        self._index_check_due = time.monotonic() + repairs.CHECK_SECONDS

    def _leave(self) -> None:
        self._excuse([job for node in self._fleet.nodes for job in node.leave()])
        log.info("Stopped.")

    def _excuse(self, names: list[str]) -> None:
        """These jobs were cut short by no fault of their sites, which may be started again at once."""
        for standing in self._read(time.time()) if names else ():
            if standing.claim.job in names:
                self._release(standing, until=0)
