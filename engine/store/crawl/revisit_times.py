"""When pages fall due, and moving those times when a site's intervals change."""

from sqlalchemy import func, select

from engine.store.database import Connection
from engine.store.tables.crawl import holds, pages, sites


def earliest(db: Connection) -> dict[int, float | None]:
    """When each site's first page falls due, by site id."""
    first = select(func.min(pages.c.next_visit)).where(pages.c.site_id == sites.c.id).scalar_subquery()
    return dict(db.execute(select(sites.c.id, first)).all())


def bring_forward(db: Connection, site_id: int, longest: float) -> None:
    """Make every page of a site due at most this long after its last visit."""
    latest = pages.c.visited_at + longest
    db.execute(pages.update().where(pages.c.site_id == site_id, pages.c.next_visit > latest).values(next_visit=latest))


def put_off(db: Connection, site_id: int, shortest: float, now: float) -> None:
    """Make pages wait at least this long after their last visit. Those that are due or held keep their time."""
    soonest = pages.c.visited_at + shortest
    too_soon = (pages.c.next_visit > now, pages.c.next_visit < soonest, pages.c.id.not_in(select(holds.c.page_id)))
    db.execute(pages.update().where(pages.c.site_id == site_id, *too_soon).values(next_visit=soonest))
