"""The log of clicks, as ranking reads it."""

from collections.abc import Iterable

from sqlalchemy import func, select

from engine.store.database import Connection, SiteIds, among
from engine.store.tables.feedback import clicks
from engine.store.tables.signals import signals


def click_state(db: Connection, since: float) -> list[int]:
    """A value that changes when a click is added, becomes a quick return, or is deleted for its age."""
    returns = select(func.count()).where(clicks.c.at >= since, clicks.c.quick_return)
    return [db.scalar(query) or 0 for query in (select(func.max(clicks.c.id)), select(func.min(clicks.c.id)), returns)]


def click_log(db: Connection, site_ids: SiteIds) -> Iterable[tuple[int, str, int, bool, float]]:
    """Page, client, position, quick return and time of each click on these sites, by page and then oldest first."""
    columns = clicks.c.page_id, clicks.c.client, clicks.c.position, clicks.c.quick_return, clicks.c.at
    statement = select(*columns).where(clicks.c.page_id == signals.c.page_id, among(signals.c.site_id, site_ids))
    return db.execute(statement.order_by(clicks.c.page_id, clicks.c.at, clicks.c.id))


def click_scores(db: Connection, site_ids: SiteIds) -> dict[int, float]:
    voted = select(signals.c.page_id, signals.c.clicks).where(signals.c.clicks != 0)
    return dict(db.execute(voted.where(among(signals.c.site_id, site_ids))).all())
