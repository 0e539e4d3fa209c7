"""The history of crawls, and the progress of those under way."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, func, select

from engine.model import Role
from engine.store.database import Connection
from engine.store.tables.crawl import pages, runs

KEPT_PER_SITE = 2000
COUNTERS = ("visited", "added", "changed", "removed", "errors", "bytes")

_COUNT = (
    runs.update()
    .where(runs.c.id == bindparam("run_id"))
    .values({name: runs.c[name] + bindparam(f"more_{name}") for name in COUNTERS})
)


@dataclass(frozen=True, slots=True)
class Run:
    """A row of the table `runs`, where each field is described."""

    id: int
    site_id: int
    job_id: str
    deep: bool
    started_at: float
    ended_at: float | None
    ending: str | None
    message: str | None
    visited: int
    added: int
    changed: int
    removed: int
    errors: int
    bytes: int
    pages: int | None
    mean_age: float | None


def start(db: Connection, site_id: int, job_id: str, now: float, *, deep: bool) -> int:
    newest = select(runs.c.id).where(runs.c.site_id == site_id).order_by(runs.c.id.desc())
    if surplus := db.scalar(newest.offset(KEPT_PER_SITE - 1).limit(1)):
        db.execute(runs.delete().where(runs.c.site_id == site_id, runs.c.id <= surplus))
    values = {"site_id": site_id, "job_id": job_id, "deep": deep, "started_at": now}
    return db.execute(runs.insert().returning(runs.c.id), values).scalar_one()


def count(db: Connection, tallies: Mapping[int, Counter[str]]) -> None:
    """Add to the counters of runs, by run id."""
    rows = [
        {"run_id": run_id, **{f"more_{name}": tally[name] for name in COUNTERS}} for run_id, tally in tallies.items()
    ]
    if rows:
        db.execute(_COUNT, rows)


def end(db: Connection, run_id: int, site_id: int, now: float, ending: str, message: str | None) -> None:
    searchable = (pages.c.site_id == site_id, pages.c.searchable, pages.c.role == Role.PAGE)
    total, mean_age = db.execute(select(func.count(), func.avg(now - pages.c.visited_at)).where(*searchable)).one()
    values = {"ended_at": now, "ending": ending, "message": message, "pages": total, "mean_age": mean_age}
    db.execute(runs.update().where(runs.c.id == run_id), values)


def set_pages(db: Connection, run_id: int, count: int) -> None:
    """Correct the number of pages that a run left, once its held changes have been applied."""
    db.execute(runs.update().where(runs.c.id == run_id, runs.c.ended_at.is_not(None)).values(pages=count))


def of_job(db: Connection, job_id: str) -> list[Run]:
    return _where(db, runs.c.job_id == job_id)


def history(db: Connection, site_id: int | None = None, since: float = 0.0) -> list[Run]:
    """Past runs, oldest first."""
    recent = runs.c.started_at >= since
    return _where(db, recent if site_id is None else recent & (runs.c.site_id == site_id))


def latest(db: Connection) -> dict[int, Run]:
    """Each site's last run, by site id."""
    last = select(func.max(runs.c.id)).group_by(runs.c.site_id)
    return {run.site_id: run for run in _where(db, runs.c.id.in_(last))}


def _where(db: Connection, condition: ColumnElement[bool]) -> list[Run]:
    return [Run(*row) for row in db.execute(select(runs).where(condition).order_by(runs.c.id))]
