"""Reads and writes the table `signals`, which has a row for each page that the index may hold."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, exists, func, literal_column, select, true

from engine.store.bulk_rows import insert_rows, placeholder
from engine.store.database import Connection, SiteIds, among, chunks, one_of
from engine.store.tables.crawl import pages, snapshots
from engine.store.tables.signals import signals
from engine.urls import fingerprint

# Adding 0 keeps a query off the index of sites, for where another index leads to far fewer rows.
_SITE = signals.c.site_id + literal_column("0")


class Stage(IntEnum):
    """How much of the work on a page's signals is done since its content last changed."""

    CHANGED = 0
    MEASURED = 1  # its signature is current, but not its group of copies
    SETTLED = 2
    REGROUP = 3  # its content is unchanged, but its group of copies must be found again


@dataclass(slots=True)
class PageSignals:
    """A row of the table `signals`, where each field is described."""

    page_id: int
    site_id: int
    stage: int = Stage.CHANGED
    stamp: int = 0
    own_size: int = 0
    authority: float | None = None
    sitewide: bool = False
    farm: bool = False
    clicks: float = 0.0
    original_id: int | None = None
    digest: int = 0
    review_at: float | None = None
    rejected: str | None = None
    notes: str = ""


@dataclass(frozen=True, slots=True)
class IndexStatus:
    """What `why` says of a page in the index."""

    rejected: str | None
    notes: list[str]


def index_status(db: Connection, page_id: int) -> IndexStatus | None:
    row = by_ids(db, [page_id]).get(page_id)
    return IndexStatus(row.rejected, row.notes.splitlines()) if row else None


def rejected(db: Connection, site_id: int | None = None) -> dict[str, str]:
    """The URLs that the index refused, each with the cause."""
    statement = select(pages.c.url, signals.c.rejected).join_from(signals, pages, pages.c.id == signals.c.page_id)
    if site_id is not None:
        statement = statement.where(signals.c.site_id == site_id)
    return dict(sorted(db.execute(statement.where(signals.c.rejected.is_not(None))).all()))


def by_ids(db: Connection, page_ids: Iterable[int]) -> dict[int, PageSignals]:
    rows = (db.execute(select(signals).where(one_of(db, signals.c.page_id, chunk))).all() for chunk in chunks(page_ids))
    return {row[0]: PageSignals(*row) for chunk in rows for row in chunk}


def add(db: Connection, new: Iterable[PageSignals]) -> None:
    insert_rows(db, signals, list(map(attrgetter(*(field.name for field in fields(PageSignals))), new)))


def update(db: Connection, names: Sequence[str], values: Mapping[int, tuple[Any, ...]]) -> None:
    """Set the named columns of each page to its values."""
    if values:
        slot = placeholder(db)
        statement = f"UPDATE signals SET {', '.join(f'{name} = {slot}' for name in names)} WHERE page_id = {slot}"
        db.exec_driver_sql(statement, [(*row, page_id) for page_id, row in values.items()])


def assign(db: Connection, page_ids: Iterable[int], **values: Any) -> None:
    """Give all these pages the same values."""
    for chunk in chunks(page_ids):
        db.execute(signals.update().where(one_of(db, signals.c.page_id, chunk)).values(**values))


def erase(db: Connection, page_ids: Iterable[int]) -> None:
    for chunk in chunks(page_ids):
        db.execute(signals.delete().where(one_of(db, signals.c.page_id, chunk)))


def at_stage(db: Connection, site_ids: SiteIds, *stages: Stage) -> list[int]:
    return _ids(db, signals.c.stage.in_(stages), site_ids)


def sites_at_stage(db: Connection, site_ids: SiteIds, stage: Stage) -> list[int]:
    return sorted(count_at_stage(db, site_ids, stage))


def count_at_stage(db: Connection, site_ids: SiteIds, stage: Stage) -> Counter[int]:
    return _count_by_site(db, (signals.c.stage == stage) & among(_SITE, site_ids))


def count_outdated(db: Connection, now: float) -> Counter[int]:
    """For each site, how many of its pages have signals that are unfinished, or have expired."""
    unfinished = signals.c.stage.in_([stage for stage in Stage if stage is not Stage.SETTLED])
    return _count_by_site(db, unfinished) | _count_by_site(db, signals.c.review_at <= now)


def count_pages(db: Connection, site_ids: Iterable[int]) -> Counter[int]:
    return _count_of_sites(db, site_ids, true())


def count_unranked(db: Connection, site_ids: Iterable[int]) -> Counter[int]:
    """How many pages each site has gained since its links were last ranked."""
    return _count_of_sites(db, site_ids, signals.c.authority.is_(None))


def due_for_review(db: Connection, site_ids: SiteIds, now: float) -> list[int]:
    return _ids(db, signals.c.review_at <= now, site_ids)


def every_id(db: Connection) -> list[int]:
    """The pages that the index may hold, and those that it should."""
    return sorted({*db.scalars(select(signals.c.page_id)), *db.scalars(select(pages.c.id).where(pages.c.searchable))})


def _ids(db: Connection, condition: ColumnElement[bool], site_ids: SiteIds) -> list[int]:
    return sorted(db.scalars(select(signals.c.page_id).where(condition, among(_SITE, site_ids))))


def _count_by_site(db: Connection, condition: ColumnElement[bool]) -> Counter[int]:
    return Counter(dict(db.execute(select(_SITE, func.count()).where(condition).group_by(_SITE)).all()))


def _count_of_sites(db: Connection, site_ids: Iterable[int], condition: ColumnElement[bool]) -> Counter[int]:
    counts = select(signals.c.site_id, func.count()).where(condition).group_by(signals.c.site_id)
    rows = (db.execute(counts.where(signals.c.site_id.in_(chunk))) for chunk in chunks(site_ids))
    return Counter({site_id: count for chunk in rows for site_id, count in chunk})


def regroup(db: Connection, page_ids: Iterable[int]) -> None:
    """Queue these pages to have their groups of copies computed again."""
    for chunk in chunks(page_ids):
        settled = one_of(db, signals.c.page_id, chunk) & (signals.c.stage + 0 == Stage.SETTLED)  # + 0: not by its index
        db.execute(signals.update().where(settled).values(stage=Stage.REGROUP))


def with_near_copies(db: Connection, page_ids: Iterable[int]) -> list[int]:
    """Those of the pages that are a near copy, or the original of one."""
    copy = signals.alias()
    is_grouped = signals.c.original_id.is_not(None) | exists().where(copy.c.original_id == signals.c.page_id)
    grouped = select(signals.c.page_id).where(is_grouped)
    return [
        page_id
        for chunk in chunks(page_ids)
        for page_id in db.scalars(grouped.where(one_of(db, signals.c.page_id, chunk)))
    ]


def distrust_unranked(db: Connection, page_ids: Iterable[int]) -> None:
    """Forget what the index holds of pages that were indexed before they had any signals, so they are rewritten."""
    for chunk in chunks(page_ids):
        db.execute(
            signals.update().where(one_of(db, signals.c.page_id, chunk), signals.c.authority.is_(None)).values(digest=0)
        )


def count_digests(db: Connection) -> tuple[int, int]:
    """The number of pages that the index is known to hold, and the number that are absent or uncertain."""
    every, known = db.execute(select(func.count(), func.count().filter(signals.c.digest != 0))).one()
    return known, every - known


def count_new(db: Connection, site_ids: Iterable[int]) -> int:
    """How many searchable pages of these sites the index lacks, or got before they had any signals."""
    is_indexed = exists().where(
        signals.c.page_id == pages.c.id, signals.c.digest != 0, signals.c.authority.is_not(None)
    )
    new = select(func.count()).where(pages.c.searchable, ~is_indexed)
    return sum(db.scalar(new.where(pages.c.site_id.in_(chunk))) or 0 for chunk in chunks(site_ids))


def content_stamps(db: Connection, page_ids: Iterable[int]) -> dict[int, int]:
    """A hash of each page's stored document."""
    statement = select(snapshots.c.page_id, snapshots.c.document)
    rows = (db.execute(statement.where(one_of(db, snapshots.c.page_id, chunk))) for chunk in chunks(page_ids))
    return {page_id: fingerprint(packed) for chunk in rows for page_id, packed in chunk}


def with_snapshots(db: Connection, site_id: int) -> list[int]:
    statement = select(pages.c.id).where(pages.c.site_id == site_id, pages.c.id.in_(select(snapshots.c.page_id)))
    return sorted(db.scalars(statement))


def snapshot_times(db: Connection, page_ids: Iterable[int]) -> dict[int, float]:
    statement = select(snapshots.c.page_id, snapshots.c.taken_at)
    rows = (db.execute(statement.where(one_of(db, snapshots.c.page_id, chunk))) for chunk in chunks(page_ids))
    return {page_id: taken_at for chunk in rows for page_id, taken_at in chunk}
