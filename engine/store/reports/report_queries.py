"""What the reports ask of the store. A `site_id` of None stands for every site."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from sqlalchemy import ColumnElement, or_, select, true

from engine.document import Kind, LinkFlag
from engine.model import Page, Reason, Role
from engine.store.crawl import pages as page_rows
from engine.store.database import Connection, chunks
from engine.store.tables.crawl import holds, links, pages, sites, visits
from engine.store.tables.signals import signals


def _of(site_id: int | None) -> ColumnElement[bool]:
    return true() if site_id is None else pages.c.site_id == site_id


def site_names(db: Connection) -> dict[int, str]:
    return {row.id: row.name for row in db.execute(select(sites.c.id, sites.c.name))}


def searchable_pages(db: Connection, site_id: int, offset: int, limit: int) -> list[Page]:
    """Some of a site's pages in ordinary results, in the order in which they were found."""
    statement = page_rows.PAGE.where(_of(site_id), pages.c.searchable, pages.c.role == Role.PAGE).order_by(pages.c.id)
    return [page_rows.page_from(row) for row in db.execute(statement.offset(offset).limit(limit))]


def with_reason(db: Connection, site_id: int | None, reason: Reason) -> list[Page]:
    return page_rows.where(db, _of(site_id), pages.c.reason == reason)


def failing(db: Connection, reasons: Collection[Reason]) -> list[Page]:
    """Pages whose last visit ended in one of the reasons, each with that visit's reason, status and detail.

    That includes pages which stay in the results for now: those that will be tried again, and those the guard holds.
    """
    found = {page.id: page for page in page_rows.where(db, pages.c.reason.in_(reasons))}
    held = dict(db.execute(select(holds.c.page_id, holds.c.reason).where(holds.c.reason.in_(reasons))).all())
    spared = page_rows.where(db, pages.c.reason.not_in(reasons), or_(pages.c.failures > 0, _is_held(reasons)))
    for chunk in chunks(spared):
        history = select(visits).where(visits.c.page_id.in_([page.id for page in chunk])).order_by(visits.c.at)
        latest = {visit.page_id: visit for visit in db.execute(history)}
        for page in chunk:
            visit = latest.get(page.id)
            if visit and visit.outcome in reasons:
                found[page.id] = replace(page, reason=Reason(visit.outcome), status=visit.status, detail=visit.detail)
            elif page.id in held:
                found[page.id] = replace(page, reason=Reason(held[page.id]), status=None, detail=None)
    return list(found.values())


def _is_held(reasons: Collection[Reason]) -> ColumnElement[bool]:
    return pages.c.id.in_(select(holds.c.page_id).where(holds.c.reason.in_(reasons)))


def with_keys(db: Connection, keys: Iterable[int]) -> list[Page]:
    """What every site knows of these URLs."""
    return [page for chunk in chunks(keys) for page in page_rows.where(db, pages.c.key.in_(chunk))]


def links_to(db: Connection, page_ids: Iterable[int]) -> Iterator[tuple[int, int, str, str]]:
    """The target's id, the source's id and URL, and the anchor text of each link, unless its source is gone."""
    present = pages.c.reason.not_in([Reason.REDIRECTED, Reason.BAD_REDIRECT, Reason.ORPHANED])
    statement = select(links.c.target_id, pages.c.id, pages.c.url, links.c.text).where(
        pages.c.id == links.c.source_id, present
    )
    for chunk in chunks(page_ids):
        yield from db.execute(statement.where(links.c.target_id.in_(chunk)))


def unreached(db: Connection, site_id: int | None) -> list[Page]:
    """Searchable pages that a reader can't get to by following links from the start page."""
    own = _of(site_id), pages.c.role == Role.PAGE
    edge = set(db.scalars(select(pages.c.id).where(*own, pages.c.root)))
    reached = set(edge)
    while edge:
        edge = {target for chunk in chunks(edge) for target in _next_from(db, chunk)} - reached
        reached |= edge
    searchable = db.scalars(select(pages.c.id).where(*own, pages.c.searchable))
    return list(page_rows.by_ids(db, set(searchable) - reached).values())


def _next_from(db: Connection, page_ids: list[int]) -> Iterable[int]:
    clickable = links.c.flags.bitwise_and(int(LinkFlag.LISTED)) == 0
    linked = select(links.c.target_id).where(links.c.source_id.in_(page_ids), clickable)
    redirects_and_originals = select(pages.c.target_id).where(pages.c.id.in_(page_ids), pages.c.target_id.is_not(None))
    return db.scalars(linked.union(redirects_and_originals))


def listed(db: Connection, page_ids: Iterable[int]) -> set[int]:
    """Those of the pages that a sitemap or a feed lists."""
    statement = select(links.c.target_id).where(links.c.flags.bitwise_and(int(LinkFlag.LISTED)) != 0)
    return {one for chunk in chunks(page_ids) for one in db.scalars(statement.where(links.c.target_id.in_(chunk)))}


def near_duplicates(db: Connection, site_id: int | None) -> Iterable[tuple[int, int]]:
    """The id of each page that is folded under another in the results, and that one's."""
    folded = pages.c.id == signals.c.page_id, pages.c.searchable, signals.c.original_id.is_not(None)
    return db.execute(select(pages.c.id, signals.c.original_id).where(_of(site_id), *folded)).all()


def html_pages(db: Connection, site_id: int | None) -> Iterator[Page]:
    for batch in page_rows.batches(db, _of(site_id), pages.c.searchable, pages.c.kind == Kind.PAGE, size=500):
        yield from batch


def touched_since(db: Connection, site_id: int | None, since: float) -> Iterator[list[Page]]:
    touched = or_(pages.c.added_at >= since, pages.c.changed_at >= since, pages.c.removed_at >= since)
    return page_rows.batches(db, _of(site_id), pages.c.role == Role.PAGE, touched)
