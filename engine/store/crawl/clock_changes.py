"""Repairs a site's records after the clock has been set back, so that none of them lies in the future."""

from sqlalchemy import ColumnElement, func, select

from engine.store.database import Connection
from engine.store.tables.crawl import holds, pages, runs, sites, visits


def move_into_past(db: Connection, site_id: int, now: float) -> bool:
    """Move the times after `now` back, all by one amount, so that the latest of them has just passed.

    Returns whether there were any.
    The times from which a page's failures and its kept text are counted stay, so that neither ends early.
    """
    last_run = select(func.max(func.coalesce(runs.c.ended_at, runs.c.started_at))).where(runs.c.site_id == site_id)
    last_visit = select(func.max(pages.c.visited_at)).where(pages.c.site_id == site_id)
    last_hold = select(func.max(holds.c.at)).where(holds.c.site_id == site_id)
    latest = max(db.scalar(statement) or 0.0 for statement in (last_run, last_visit, last_hold))
    if latest <= now:
        return False
    ahead = latest - now + 1.0

    def move(own: ColumnElement[bool], *columns: ColumnElement[float]) -> None:
        for column in columns:
            db.execute(column.table.update().where(own, column > now).values({column: column - ahead}))

    own_pages = pages.c.site_id == site_id
    move(own_pages, pages.c.next_visit, pages.c.visited_at, pages.c.first_seen)
    move(own_pages, pages.c.added_at, pages.c.changed_at, pages.c.removed_at)
    move(visits.c.page_id.in_(select(pages.c.id).where(own_pages)), visits.c.at)
    move(holds.c.site_id == site_id, holds.c.at)
    move(sites.c.id == site_id, sites.c.pass_started, sites.c.crawled_at)
    future_runs = runs.update().where(
        runs.c.site_id == site_id, func.coalesce(runs.c.ended_at, runs.c.started_at) > now
    )
    db.execute(future_runs.values(started_at=runs.c.started_at - ahead, ended_at=runs.c.ended_at - ahead))
    return True
