"""Queries on how links reach a site's pages from its roots, which are the start page and the sitemaps."""

from collections.abc import Collection

from sqlalchemy import Boolean, exists, func, select

from engine.document import LinkFlag
from engine.model import Reason, Role
from engine.store.database import Connection
from engine.store.tables.crawl import links, pages, sites


def roles_and_roots(db: Connection, site_id: int) -> tuple[dict[int, Role], list[int]]:
    """Each page's `Role` (page, embedded media or sitemap) by id, and the ids of the start page and root sitemaps."""
    rows = db.execute(select(pages.c.id, pages.c.role, pages.c.root).where(pages.c.site_id == site_id)).all()
    return {page_id: Role(role) for page_id, role, _ in rows}, [page_id for page_id, _, root in rows if root]


def unset_other_roots(db: Connection, site_id: int, role: Role, keys: Collection[int]) -> bool:
    """Leave only these URL keys as the site's roots of one role. Returns whether there were others."""
    others = (pages.c.site_id == site_id, pages.c.root, pages.c.role == role, pages.c.key.not_in(keys))
    return bool(db.execute(pages.update().where(*others).values(root=False)).rowcount)


def need_measuring(db: Connection, site_id: int) -> bool:
    """Whether a site has lost a link, a start page or a sitemap since its pages' depths were last computed."""
    return bool(db.scalar(select(sites.c.links_lost).where(sites.c.id == site_id)))


def failing_pages(
    db: Connection, site_id: int, *, final_reasons: Collection[Reason], final_statuses: Collection[int], detail: str
) -> list[int]:
    """The ids of the pages whose stored links may be incomplete: failing pages, and those with this `detail`.

    A page that is out of the results, and fails with a final reason or status, is assumed to have no unknown links.
    """
    is_final = pages.c.status.in_(final_statuses) | pages.c.reason.in_(final_reasons)
    may_recover = ~func.coalesce(is_final, False, type_=Boolean)
    may_have_links = (pages.c.role == Role.PAGE) & may_recover
    has_links = exists().where(links.c.source_id == pages.c.id) & (may_recover | pages.c.body_hash.is_not(None))
    troubled = (pages.c.failing_since.is_not(None) & (has_links | may_have_links)) | (pages.c.detail == detail)
    scheduled = (pages.c.site_id == site_id, pages.c.next_visit.is_not(None))
    return list(db.scalars(select(pages.c.id).where(*scheduled, troubled)))


def is_linked_with_nofollow(db: Connection, page_id: int) -> bool:
    """Whether a page that is still crawled has a link to this one that may not be followed."""
    unfollowed = links.c.flags.bitwise_and(int(LinkFlag.UNFOLLOWED)) != 0
    sources = select(links.c.source_id).where(links.c.target_id == page_id, unfollowed)
    return db.scalar(select(pages.c.id).where(pages.c.id.in_(sources), pages.c.next_visit.is_not(None))) is not None
