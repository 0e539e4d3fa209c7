"""What the console reads from the history of crawls."""

from pathlib import Path

from sqlalchemy import func, select

from engine.store.database import Connection
from engine.store.jobs import JobRecord, is_alive
from engine.store.runs import Run
from engine.store.tables.crawl import jobs, runs


def ended_since(db: Connection, since: float, site_id: int | None = None) -> list[Run]:
    """In the order of their ends. Each site's last earlier run comes too, to say how it stood at the start."""
    earlier = select(func.max(runs.c.id)).where(runs.c.ended_at < since).group_by(runs.c.site_id)
    statement = select(runs).where((runs.c.ended_at >= since) | runs.c.id.in_(earlier)).order_by(runs.c.ended_at)
    return [Run(*row) for row in db.execute(statement if site_id is None else statement.filter_by(site_id=site_id))]


def indexing(db: Connection, home: Path, now: float) -> set[int]:
    """The sites whose job has ended all its runs and lives on, to bring the index up to date."""
    crawling = select(runs.c.job_id).where(runs.c.job_id == jobs.c.id, runs.c.ended_at.is_(None)).exists()
    done = [row.id for row in db.execute(select(jobs).where(~crawling)).all() if is_alive(JobRecord(*row), home, now)]
    return set(db.scalars(select(runs.c.site_id).where(runs.c.job_id.in_(done))))
