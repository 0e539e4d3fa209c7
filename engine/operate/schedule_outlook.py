"""What the store says of the schedule: each site's state, when its next crawl is due, and whether one will start."""

from dataclasses import dataclass

from engine.config import Settings
from engine.operate.schedule_policy import SiteState
from engine.store.crawl import frontier, revisit_times, runs, sites
from engine.store.database import Connection
from engine.store.scheduling import claims, heartbeats, jobs
from engine.store.scheduling.claims import Claim


@dataclass(frozen=True, slots=True)
class SiteOutlook:
    due_at: float | None = None  # None for a site that no scheduler crawls: a build folder, or an own spider's
    scheduled: bool = False  # a running scheduler has the site's secrets
    starting: bool = False  # a job has claimed the site, and has not begun its crawl yet


@dataclass(frozen=True, slots=True)
class Outlook:
    now: float
    scheduling: bool  # some scheduler is running
    sites: dict[int, SiteOutlook]

    def of(self, site_id: int) -> SiteOutlook:
        return self.sites.get(site_id, SiteOutlook())

    def is_due(self, site_id: int) -> bool:
        due_at = self.of(site_id).due_at
        return due_at is not None and due_at <= self.now


def read_states(db: Connection, settings: Settings, now: float) -> list[SiteState]:
    """The state of each site that the `site` spider crawls."""
    known, before = claims.every(db), runs.latest(db)
    live, latest = jobs.running(db, settings.home, now), runs.latest(db)
    # A run that began or ended between these reads counts as live, or it would look like a crashed job.
    return [
        SiteState(
            site,
            known.get(site.id, Claim(site.id)),
            latest.get(site.id),
            site.id in live or before.get(site.id) != latest.get(site.id),
        )
        for site in sites.every(db)
        if not site.options.spider
    ]


def read_outlook(db: Connection, settings: Settings, now: float) -> Outlook:
    first_visits = revisit_times.earliest(db) | dict.fromkeys(frontier.due_sites(db, now), now)
    schedulers = heartbeats.running(db, now)
    outlooks = {
        state.site.id: SiteOutlook(
            due_at=state.next_crawl(now, first_visits.get(state.site.id), settings.deep_crawl_days),
            scheduled=any(state.site.id not in without_secret for without_secret in schedulers),
            starting=state.is_starting(now),
        )
        for state in read_states(db, settings, now)
    }
    return Outlook(now, bool(schedulers), outlooks)
