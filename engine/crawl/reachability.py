"""A site's routes, measured afresh from its stored links."""

from collections.abc import Iterator, Mapping

from sqlalchemy import Boolean, exists, func, select

from engine.crawl.admission import UNFOLLOWED, Admission, step
from engine.crawl.link_depth import Route, shortest_routes
from engine.extract.listing import CUT_OFF
from engine.model import Excluded, Page, Reason, Role
from engine.store.crawl import links, pages
from engine.store.database import Connection
from engine.store.tables import crawl as tables

_column = tables.pages.c


def routes(db: Connection, site_id: int) -> dict[int, Route]:
    rows = db.execute(select(_column.id, _column.role, _column.root).where(_column.site_id == site_id)).all()
    roles = {page_id: Role(role) for page_id, role, _ in rows}
    graph = links.graph(db, roles)

    def links_of(source: int) -> Iterator[tuple[int, int]]:
        ends = iter(graph.get(source, ()))
        return ((target, step(flags, roles[source], roles[target])) for target, flags in zip(ends, ends, strict=True))

    return shortest_routes([page_id for page_id, _, root in rows if root], links_of)


def failing(db: Connection, site_id: int) -> list[int]:
    """The failing URLs that may be the way to others: those with links, unread pages, and half sitemaps."""
    nowhere = _column.reason.in_((Reason.DEAD_NAME, Reason.PRIVATE_ADDRESS))
    refused = func.coalesce(_column.status.in_((400, 401, 403, 405, 451)) | nowhere, False, type_=Boolean)
    leads_on = exists().where(tables.links.c.source_id == _column.id) | ((_column.role == Role.PAGE) & ~refused)
    troubled = (_column.failing_since.is_not(None) & leads_on) | (_column.detail == CUT_OFF)
    visited = (_column.site_id == site_id, _column.next_visit.is_not(None))
    return list(db.scalars(select(_column.id).where(*visited, troubled)))


def is_linked_with_nofollow(db: Connection, page: Page) -> bool:
    """Whether a page that its site still visits has a link to it that may not be followed."""
    link = tables.links.c
    sources = select(link.source_id).where(link.target_id == page.id, link.flags.bitwise_and(UNFOLLOWED) != 0)
    return db.scalar(select(_column.id).where(_column.id.in_(sources), _column.next_visit.is_not(None))) is not None


def follow(
    db: Connection, rules: Admission, found: Mapping[int, Route]
) -> tuple[list[tuple[Page, Excluded]], set[int]]:
    """Store the routes. Returns the pages that they or the rules leave out, and the text hashes of the others."""
    cut_off, texts = [], set()
    for batch in pages.batches(db, _column.site_id == rules.site.id):
        moved = [page for page in batch if page.id in found and found[page.id] != (page.depth, page.found_on)]
        for page in moved:
            page.depth, page.found_on = found[page.id]
        pages.save(db, moved)
        for page in (page for page in batch if page.next_visit is not None):
            if verdict := rules.refusal(page) if page.id in found else Excluded(Reason.ORPHANED):
                cut_off.append((page, verdict))
            elif page.text_hash is not None:
                texts.add(page.text_hash)
    return cut_off, texts
