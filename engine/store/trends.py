"""The runs that the console's charts are drawn from."""

from sqlalchemy import func, select

from engine.store.database import Connection
from engine.store.runs import Run
from engine.store.tables.crawl import runs


def ended_since(db: Connection, since: float, site_id: int | None = None) -> list[Run]:
    """In the order of their ends. Each site's last earlier run comes too, to say how it stood at the start."""
    earlier = select(func.max(runs.c.id)).where(runs.c.ended_at < since).group_by(runs.c.site_id)
    statement = select(runs).where((runs.c.ended_at >= since) | runs.c.id.in_(earlier)).order_by(runs.c.ended_at)
    return [Run(*row) for row in db.execute(statement if site_id is None else statement.filter_by(site_id=site_id))]
