"""What the console reads about crawls, past and present."""

from sqlalchemy import func, select

from engine.store.crawl.runs import Run
from engine.store.database import Connection
from engine.store.tables.crawl import marks, runs


def ended_since(db: Connection, since: float, site_id: int | None = None) -> list[Run]:
    """The runs that ended since a time, oldest first, and each site's last run before it, where a chart starts."""
    earlier = select(func.max(runs.c.id)).where(runs.c.ended_at < since).group_by(runs.c.site_id)
    statement = select(runs).where((runs.c.ended_at >= since) | runs.c.id.in_(earlier)).order_by(runs.c.ended_at)
    return [Run(*row) for row in db.execute(statement if site_id is None else statement.filter_by(site_id=site_id))]


def awaiting_index(db: Connection) -> set[int]:
    """The ids of the sites that have pages in the index queue. A run may end before all its pages are indexed."""
    return set(db.scalars(select(marks.c.site_id).distinct()))
