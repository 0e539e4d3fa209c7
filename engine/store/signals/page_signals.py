"""Reads and writes the table `signals`, which has a row for each page that the index may hold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, func, select

from engine.store.database import Connection, chunks, insert_rows, placeholder
from engine.store.tables.crawl import pages, snapshots
from engine.store.tables.signals import signals
from engine.urls import fingerprint


class Stage(IntEnum):
    """How much of the work on a page's signals is done since its content last changed."""

    CHANGED = 0
    MEASURED = 1  # its signature is current, but not its group of copies
    SETTLED = 2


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
    rows = (db.execute(select(signals).where(signals.c.page_id.in_(chunk))).all() for chunk in chunks(page_ids))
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
        db.execute(signals.update().where(signals.c.page_id.in_(chunk)).values(**values))


def erase(db: Connection, page_ids: Iterable[int]) -> None:
    for chunk in chunks(page_ids):
        db.execute(signals.delete().where(signals.c.page_id.in_(chunk)))


def at_stage(db: Connection, stage: Stage) -> list[int]:
    return _ids(db, signals.c.stage == stage)


def changed_sites(db: Connection) -> list[int]:
    return list(db.scalars(select(signals.c.site_id).where(signals.c.stage == Stage.CHANGED).distinct()))


def due_for_review(db: Connection, now: float) -> list[int]:
    return _ids(db, signals.c.review_at <= now)


def every_id(db: Connection) -> list[int]:
    """The pages that the index may hold, and those that it should."""
    return sorted({*db.scalars(select(signals.c.page_id)), *db.scalars(select(pages.c.id).where(pages.c.searchable))})


def _ids(db: Connection, condition: ColumnElement[bool]) -> list[int]:
    return sorted(db.scalars(select(signals.c.page_id).where(condition)))


def regroup(db: Connection, page_ids: Iterable[int]) -> None:
    """Queue these pages to have their groups of copies computed again."""
    for chunk in chunks(page_ids):
        settled = signals.c.page_id.in_(chunk) & (signals.c.stage + 0 == Stage.SETTLED)  # + 0: not by stage's index
        db.execute(signals.update().where(settled).values(stage=Stage.MEASURED))


def with_near_copies(db: Connection, page_ids: Iterable[int]) -> list[int]:
    """Those of the pages that are a near copy, or the original of one."""
    copy = signals.alias()
    is_grouped = signals.c.original_id.is_not(None) | signals.c.page_id.in_(select(copy.c.original_id))
    grouped = select(signals.c.page_id).where(is_grouped)
    return [
        page_id for chunk in chunks(page_ids) for page_id in db.scalars(grouped.where(signals.c.page_id.in_(chunk)))
    ]


def distrust_unranked(db: Connection, page_ids: Iterable[int]) -> None:
    """Forget what the index holds of pages that were indexed before they had any signals, so they are rewritten."""
    for chunk in chunks(page_ids):
        db.execute(signals.update().where(signals.c.page_id.in_(chunk), signals.c.authority.is_(None)).values(digest=0))


def count_digests(db: Connection) -> tuple[int, int]:
    """The number of pages that the index is known to hold, and the number that are absent or uncertain."""
    every, known = db.execute(select(func.count(), func.count().filter(signals.c.digest != 0))).one()
    return known, every - known


def content_stamps(db: Connection, page_ids: Iterable[int]) -> dict[int, int]:
    """A hash of each page's stored document."""
    statement = select(snapshots.c.page_id, snapshots.c.document)
    rows = (db.execute(statement.where(snapshots.c.page_id.in_(chunk))) for chunk in chunks(page_ids))
    return {page_id: fingerprint(packed) for chunk in rows for page_id, packed in chunk}


def with_snapshots(db: Connection, site_id: int) -> list[int]:
    statement = select(pages.c.id).where(pages.c.site_id == site_id, pages.c.id.in_(select(snapshots.c.page_id)))
    return sorted(db.scalars(statement))


def snapshot_times(db: Connection, page_ids: Iterable[int]) -> dict[int, float]:
    statement = select(snapshots.c.page_id, snapshots.c.taken_at)
    rows = (db.execute(statement.where(snapshots.c.page_id.in_(chunk))) for chunk in chunks(page_ids))
    return {page_id: taken_at for chunk in rows for page_id, taken_at in chunk}
