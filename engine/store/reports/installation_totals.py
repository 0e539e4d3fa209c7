"""Figures about the whole installation, for the metrics."""

from sqlalchemy import ColumnElement, func, select

from engine.store.crawl.runs import COUNTERS
from engine.store.database import Connection
from engine.store.indexing import index_queue
from engine.store.tables.crawl import frontier, holds, jobs, runs, sites
from engine.store.tables.scheduling import claims


def levels(db: Connection, now: float) -> dict[str, int]:
    """The installation's current totals."""
    count = select(func.count())
    counts = {
        "sites": count.select_from(sites),
        "sites_failing": count.where(claims.c.failures > 0),
        "jobs_running": count.where(jobs.c.expires_at > now),
        "frontier_pages": count.select_from(frontier),
        "held_pages": count.where(holds.c.blocked),
    }
    return {name: db.scalar(statement) or 0 for name, statement in counts.items()} | {
        "index_lag_pages": index_queue.count(db)
    }


def work_since(db: Connection, since: float) -> dict[str, int]:
    """Each of a run's counters, summed over recent runs."""
    sums = db.execute(select(*(func.sum(runs.c[name]) for name in COUNTERS)).where(_recent(since))).one()
    return {name: int(total or 0) for name, total in zip(COUNTERS, sums, strict=True)}


def endings_since(db: Connection, since: float) -> dict[str, int]:
    """How many runs ended in each way."""
    rows = db.execute(select(runs.c.ending, func.count()).where(runs.c.ended_at >= since).group_by(runs.c.ending))
    return dict(rows.all())


def _recent(since: float) -> ColumnElement[bool]:
    return (func.coalesce(runs.c.ended_at, runs.c.started_at) >= since) | runs.c.job_id.in_(select(jobs.c.id))


def last_finished(db: Connection) -> float | None:
    return db.scalar(select(func.max(runs.c.ended_at)).where(runs.c.ending == "finished"))
