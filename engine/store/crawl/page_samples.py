"""The pages that the removal guard compares a site's held visits with."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, exists, select

from engine.model import Page, Reason, Role
from engine.store.crawl.pages import PAGE, page_from, where
from engine.store.database import Connection
from engine.store.tables.crawl import holds, pages, visits


def _in_results(site_id: int) -> ColumnElement[bool]:
    return (pages.c.site_id == site_id) & pages.c.searchable & (pages.c.role == Role.PAGE)


def searchable(db: Connection, site_id: int, count: int) -> list[int]:
    """The ids of some pages in the results. A page's key is a hash, so they come from all over the site."""
    return list(db.scalars(select(pages.c.id).where(_in_results(site_id)).order_by(pages.c.key).limit(count)))


def unvisited_since(db: Connection, site_id: int, since: float, depth_limit: int, count: int) -> list[int]:
    """The ids of some pages in the results that have had no visit since then. The start page comes first."""
    visited = exists().where(visits.c.page_id == pages.c.id, visits.c.at >= since)
    statement = select(pages.c.id).where(_in_results(site_id), pages.c.depth <= depth_limit, ~visited)
    return list(db.scalars(statement.order_by(pages.c.root.desc(), pages.c.key).limit(count)))


def last_opened(db: Connection, site_id: int, host: str) -> Page | None:
    """Of a host's pages in the results with no failure and no held visit, the one that was visited last."""
    is_held = exists().where(holds.c.page_id == pages.c.id)
    well = (pages.c.host == host, pages.c.failures == 0, pages.c.visited_at.is_not(None), ~is_held)
    row = db.execute(PAGE.where(_in_results(site_id), *well).order_by(pages.c.visited_at.desc()).limit(1)).first()
    return page_from(row) if row else None


def added_since(db: Connection, site_id: int, since: float, reasons: Collection[Reason]) -> list[Page]:
    """The pages with these reasons that have entered the results, or were first met, since then."""
    is_new = (pages.c.added_at >= since) | (pages.c.first_seen >= since)
    return where(db, pages.c.site_id == site_id, pages.c.role == Role.PAGE, pages.c.reason.in_(reasons), is_new)


def copied_or_changed(db: Connection, site_id: int, since: float, count: int) -> list[Page]:
    """Some pages in the results that have exact duplicates, and some whose text has changed since then. Small first."""
    copy = pages.alias()
    has_copies = exists().where(copy.c.target_id == pages.c.id, copy.c.reason == Reason.DUPLICATE)
    smallest = PAGE.where(_in_results(site_id), ~pages.c.root).order_by(pages.c.size, pages.c.key).limit(count)
    return [
        page_from(row)
        for chosen in (has_copies, pages.c.changed_at >= since)
        for row in db.execute(smallest.where(chosen))
    ]
