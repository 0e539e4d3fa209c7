"""The URLs that are waiting to be fetched. A URL leaves in the transaction that records its visit."""

from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, bindparam, case, exists, func, select

from engine.model import Page, Role
from engine.store.crawl.pages import PAGE, by_ids, page_from
from engine.store.crawl.sites import BUILD_FOLDER, OWN_SPIDER
from engine.store.database import Connection, chunks, one_of, upsert
from engine.store.tables.crawl import frontier, pages, runs, sites

_CLOCK_SLACK = 60.0  # seconds by which the clocks of two crawl nodes may differ
# Embedded media wait until every page is done, and those never seen come first.
_NEW_EMBED_RANK = 2_000_000
_RANK = case(
    (pages.c.failures > 0, _NEW_EMBED_RANK),  # last, as a failing page can make the crawler give its host up
    (pages.c.role != Role.EMBED, pages.c.depth),
    (pages.c.visited_at.is_(None), _NEW_EMBED_RANK),
    else_=_NEW_EMBED_RANK + 1,
)
_OF_HOST = select(frontier.c.page_id).where(
    frontier.c.site_id == bindparam("site_id"), frontier.c.host == bindparam("host")
)
_SHALLOWEST = _OF_HOST.order_by(frontier.c.rank, frontier.c.page_id).limit(bindparam("count"))
_DEEPEST = (
    _OF_HOST.where(frontier.c.rank < _NEW_EMBED_RANK)
    .order_by(frontier.c.rank.desc(), frontier.c.page_id)
    .limit(bindparam("count"))
)


def add(db: Connection, page_ids: Iterable[int]) -> None:
    for chunk in chunks(page_ids):
        _add_where(db, one_of(db, pages.c.id, chunk))


def add_due(db: Connection, site_id: int, depth_limit: int, now: float) -> None:
    _add_where(db, pages.c.site_id == site_id, pages.c.next_visit <= now, pages.c.depth <= depth_limit)


def add_all(db: Connection, site_id: int, depth_limit: int) -> None:
    """Queue every page of a site that is fetched at all, whenever it is due."""
    _add_where(db, pages.c.site_id == site_id, pages.c.next_visit.is_not(None), pages.c.depth <= depth_limit)


def _add_where(db: Connection, *conditions: ColumnElement[bool]) -> None:
    chosen = select(pages.c.id, pages.c.site_id, pages.c.host, _RANK).where(*conditions)
    statement = upsert(db, frontier).from_select(["page_id", "site_id", "host", "rank"], chosen)
    db.execute(statement.on_conflict_do_update(index_elements=["page_id"], set_={"rank": statement.excluded.rank}))


def rerank(db: Connection, page_ids: Iterable[int]) -> None:
    """Update the frontier's order for these pages, after their depth has changed."""
    for chunk in chunks(page_ids):
        _add_where(db, pages.c.id.in_(select(frontier.c.page_id).where(one_of(db, frontier.c.page_id, chunk))))


def remove(db: Connection, page_ids: Iterable[int]) -> None:
    for chunk in chunks(page_ids):
        db.execute(frontier.delete().where(one_of(db, frontier.c.page_id, chunk)))


def remove_deeper(db: Connection, site_id: int, depth_limit: int) -> None:
    deeper = frontier.c.rank.between(depth_limit + 1, _NEW_EMBED_RANK - 1)
    db.execute(frontier.delete().where(frontier.c.site_id == site_id, deeper))


def take(
    db: Connection, site_id: int, host: str, count: int, skip: Collection[int] = (), *, deepest: bool = False
) -> list[Page]:
    """The next pages of a host, but for those in `skip`, which are being fetched."""
    values = {"site_id": site_id, "host": host, "count": count + len(skip)}
    for statement in (_DEEPEST, _SHALLOWEST) if deepest else (_SHALLOWEST,):
        if chosen := [page_id for page_id in db.scalars(statement, values).all() if page_id not in skip][:count]:
            found = by_ids(db, chosen)
            return [found[page_id] for page_id in chosen if page_id in found]
    return []


def take_among(db: Connection, host: str, page_ids: Iterable[int]) -> list[Page]:
    """Those of the pages that are waiting on a host."""
    waiting = PAGE.join(frontier, frontier.c.page_id == pages.c.id).where(frontier.c.host == host)
    return [
        page_from(row) for chunk in chunks(page_ids) for row in db.execute(waiting.where(one_of(db, pages.c.id, chunk)))
    ]


def among(db: Connection, page_ids: Iterable[int]) -> set[int]:
    """Those of the pages that are waiting."""
    waiting = select(frontier.c.page_id)
    return {
        one for chunk in chunks(page_ids) for one in db.scalars(waiting.where(one_of(db, frontier.c.page_id, chunk)))
    }


def put_off(db: Connection, host: str, until: float) -> None:
    """Postpone the visits to a host that are due before `until`, in every site."""
    db.execute(pages.update().where(pages.c.host == host, pages.c.next_visit < until).values(next_visit=until))


def hosts(db: Connection, site_id: int) -> list[str]:
    return list(db.scalars(select(frontier.c.host).where(frontier.c.site_id == site_id).distinct()))


def size(db: Connection, site_id: int) -> int:
    return db.scalar(select(func.count()).where(frontier.c.site_id == site_id)) or 0


def due_sites(db: Connection, now: float) -> list[int]:
    """The ids of the sites that a refresh has work on: new, interrupted, or with a page that is due.

    Also those whose last run lies in the future: the clock was wrong, and their schedule needs repair.
    """
    known = exists().where(pages.c.site_id == sites.c.id)
    due = known.where(pages.c.next_visit <= now)
    waiting = exists().where(frontier.c.site_id == sites.c.id)
    ahead = exists().where(runs.c.site_id == sites.c.id, runs.c.started_at > now + _CLOCK_SLACK)
    has_work = sites.c.judged_by.is_(None) | sites.c.pass_started.is_not(None) | due | waiting | ahead
    statement = select(sites.c.id).where(OWN_SPIDER.is_(None), BUILD_FOLDER.is_(None), has_work)
    return list(db.scalars(statement.order_by(sites.c.id)))
