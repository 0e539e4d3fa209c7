"""How long text that has left the results is kept. Its tables have the columns of `tables.crawl.retention_columns`."""

from sqlalchemy import ColumnElement, Table, case, select

from engine.options import DAY
from engine.store.database import Connection
from engine.store.tables.crawl import pages

KEPT_FOR = 30 * DAY
# The time between two crawls counts for no more than this, so that a jump of the clock erases nothing.
LONGEST_GAP = 10 * DAY


def end(table: Table) -> ColumnElement[float]:
    """The earliest time at which a row can expire."""
    return table.c.counted_at + (KEPT_FOR - table.c.kept_for)


def expired(db: Connection, table: Table, site_id: int, now: float) -> list[int]:
    """Add the time since the last call to the age of a site's rows. Returns the page ids of those that have expired."""
    own = select(pages.c.id).where(pages.c.id == table.c.page_id, pages.c.site_id == site_id).exists()
    gap = now - table.c.counted_at
    counted = case((gap < 0, 0.0), (gap > LONGEST_GAP, LONGEST_GAP), else_=gap)
    db.execute(table.update().where(own).values(kept_for=table.c.kept_for + counted, counted_at=now))
    return list(db.scalars(select(table.c.page_id).where(own, table.c.kept_for >= KEPT_FOR)))
