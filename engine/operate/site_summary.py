"""A site's status, as the write API and the library return it."""

from dataclasses import dataclass
from typing import Any

from engine.errors import NotFound
from engine.operate.status import SiteStatus, overview
from engine.operate.web_site_changes import EDITABLE
from engine.store.crawl.runs import Run
from engine.store.database import Store
from engine.timestamps import iso


@dataclass(frozen=True, slots=True)
class RunSummary:
    started: str | None  # ISO 8601, UTC
    ended: str | None
    ending: str | None
    message: str | None
    visited: int
    added: int
    changed: int
    removed: int
    errors: int


@dataclass(frozen=True, slots=True)
class SiteSummary:
    name: str
    url: str
    groups: tuple[str, ...]
    options: dict[str, Any]  # those that the console can change
    pages: int  # in the results
    queued: int
    held: int
    running: bool
    last_run: RunSummary | None


def site_summaries(store: Store) -> list[SiteSummary]:
    return list(map(_summary, overview(store).sites))


def site_summary(store: Store, site_id: int) -> SiteSummary:
    for status in overview(store).sites:
        if status.site.id == site_id:
            return _summary(status)
    raise NotFound("The site has just been removed.")


def _summary(status: SiteStatus) -> SiteSummary:
    site = status.site
    return SiteSummary(
        name=site.name,
        url=site.options.url,
        groups=site.groups,
        options=site.options.model_dump(mode="json", include=set(EDITABLE)),
        pages=status.pages,
        queued=status.queued,
        held=status.held,
        running=status.running is not None,
        last_run=_run(status.last_run) if status.last_run else None,
    )


def _run(run: Run) -> RunSummary:
    counts = run.visited, run.added, run.changed, run.removed, run.errors
    return RunSummary(iso(run.started_at), iso(run.ended_at), run.ending, run.message, *counts)
