"""The queue of pages that must be indexed again. A crawl adds an entry, called a mark, and the sync clears it."""

from collections import Counter
from collections.abc import Iterable, Mapping

from sqlalchemy import ColumnElement, exists, func, literal, select, union

from engine.store.database import Connection, SiteIds, among, chunks, one_of, upsert
from engine.store.signals import page_signals
from engine.store.signals.page_signals import PageSignals, Stage
from engine.store.tables import signals as tables
from engine.store.tables.crawl import handovers, links, marks, pages, sites

OWN = 0  # the version of a mark that the sync itself made; the versions of a crawl's marks start at 1


def mark(db: Connection, page_ids: Iterable[int]) -> None:
    for chunk in chunks(sorted(page_ids)):
        mark_where(db, one_of(db, pages.c.id, chunk))


def mark_targets(db: Connection, source_ids: Iterable[int]) -> None:
    for chunk in chunks(source_ids):
        mark_where(db, pages.c.id.in_(select(links.c.target_id).where(one_of(db, links.c.source_id, chunk))))


def mark_site(db: Connection, site_id: int) -> None:
    mark_where(db, (pages.c.site_id == site_id) & pages.c.searchable)


def mark_where(db: Connection, condition: ColumnElement[bool]) -> None:
    chosen = select(pages.c.id, literal(1), pages.c.site_id).where(condition).order_by(pages.c.id)
    statement = upsert(db, marks).from_select(marks.c.keys(), chosen)
    db.execute(statement.on_conflict_do_update(index_elements=["page_id"], set_={"version": marks.c.version + 1}))


def count(db: Connection) -> int:
    return count_by_site(db).total()


def count_by_site(db: Connection) -> Counter[int]:
    """How many pages of each site wait for the index."""
    found: Counter[int] = Counter()
    for table in (marks, handovers):
        found.update(dict(db.execute(select(table.c.site_id, func.count()).group_by(table.c.site_id)).all()))
    return found


def sites_with_marks(db: Connection, site_ids: Iterable[int]) -> list[int]:
    has_marks = select(sites.c.id).where(exists().where(marks.c.site_id == sites.c.id))
    return [one for chunk in chunks(site_ids) for one in db.scalars(has_marks.where(sites.c.id.in_(chunk)))]


def is_marked(db: Connection, page_id: int) -> bool:
    return db.scalar(select(marks.c.version).where(marks.c.page_id == page_id)) is not None


def read(db: Connection, site_ids: SiteIds = None) -> dict[int, int]:
    """The version of each mark of these sites, by page id."""
    statement = select(marks.c.page_id, marks.c.version).where(among(marks.c.site_id, site_ids))
    rows = db.execute(statement.order_by(marks.c.site_id, marks.c.page_id))
    return {page_id: version for page_id, version in rows}  # noqa: C416


def read_after(db: Connection, site_id: int, page_id: int, limit: int) -> dict[int, int]:
    """The versions of a site's next marks after a page id."""
    statement = select(marks.c.page_id, marks.c.version).where(marks.c.site_id == site_id, marks.c.page_id > page_id)
    return dict(db.execute(statement.order_by(marks.c.page_id).limit(limit)).all())


def add(db: Connection, page_ids: Iterable[int]) -> None:
    """Queue pages, even erased ones, of sites that this sync has locked. An existing mark keeps its version."""
    signals = tables.signals
    for chunk in chunks(sorted(page_ids)):
        known = union(
            select(pages.c.id, literal(OWN), pages.c.site_id).where(one_of(db, pages.c.id, chunk)),
            select(signals.c.page_id, literal(OWN), signals.c.site_id).where(one_of(db, signals.c.page_id, chunk)),
        )
        db.execute(upsert(db, marks).from_select(marks.c.keys(), known).on_conflict_do_nothing())


def hand_over(db: Connection, page_ids: Iterable[int], *, regroup: bool = False) -> None:
    """Queue pages that may be of any site. With `regroup`, their groups of copies are found again too."""
    for chunk in chunks(page_ids):
        known = select(pages.c.id, pages.c.site_id, literal(regroup)).where(one_of(db, pages.c.id, chunk))
        db.execute(handovers.insert().from_select(["page_id", "site_id", "regroup"], known))


def has_handovers(db: Connection, site_ids: SiteIds) -> bool:
    return db.scalar(select(handovers.c.id).where(among(handovers.c.site_id, site_ids)).limit(1)) is not None


def take_handovers(db: Connection, site_ids: SiteIds) -> None:
    """Queue the pages that were handed over to these sites, which this sync has locked."""
    taken = handovers.delete().where(among(handovers.c.site_id, site_ids))
    rows = db.execute(taken.returning(handovers.c.page_id, handovers.c.regroup)).all()
    page_signals.regroup(db, {page_id for page_id, regroup in rows if regroup})
    add(db, {page_id for page_id, _ in rows})


def clear(db: Connection, versions: Mapping[int, int]) -> None:
    """Take pages off the queue, unless their mark's version has changed since it was read.

    Only the holder of its site's lock clears a mark, so a version that it has read can't restart from 1.
    """
    for chunk in chunks(versions):
        # A locked row is being marked again by a crawl. It is skipped, since waiting could deadlock.
        chosen = select(marks.c.page_id, marks.c.version).where(one_of(db, marks.c.page_id, chunk))
        rows = db.execute(chosen.with_for_update(skip_locked=True)).all()
        db.execute(marks.delete().where(marks.c.page_id.in_([page for page, now in rows if now == versions[page]])))


def distrust(db: Connection, sites_of_pages: Mapping[int, int]) -> None:
    """Force the next sync to write or delete these pages again, because what the index holds is uncertain."""
    page_ids = list(sites_of_pages)
    erased = sites_of_pages.keys() - page_signals.by_ids(db, page_ids).keys()
    page_signals.add(db, (PageSignals(page_id, sites_of_pages[page_id]) for page_id in erased))
    page_signals.assign(db, page_ids, digest=0, stage=Stage.CHANGED)
    add(db, page_ids)
    for chunk in chunks(page_ids):
        db.execute(marks.update().where(one_of(db, marks.c.page_id, chunk)).values(version=marks.c.version + 1))
