"""The sync's side of the marks: reading them, adding its own, and clearing those that it has dealt with."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import literal, select, union

from engine.store import signals
from engine.store.database import Connection, chunks, upsert
from engine.store.signals import Signals, Stage
from engine.store.tables import signals as tables
from engine.store.tables.crawl import marks, pages

OWN = 0  # the version of a mark that the sync made; a crawl's start at 1


def read(db: Connection, after: int = 0, limit: int | None = None) -> dict[int, int]:
    """The version of each mark, by page id."""
    return dict(db.execute(select(marks).where(marks.c.page_id > after).order_by(marks.c.page_id).limit(limit)).all())


def add(db: Connection, page_ids: Iterable[int]) -> None:
    """Mark pages, erased ones too, for the sync that is under way. A mark that is already there keeps its version."""
    for chunk in chunks(sorted(page_ids)):
        known = (select(ids, literal(OWN)).where(ids.in_(chunk)) for ids in (pages.c.id, tables.signals.c.page_id))
        db.execute(upsert(db, marks).from_select(["page_id", "version"], union(*known)).on_conflict_do_nothing())


def clear(db: Connection, versions: Mapping[int, int]) -> None:
    """Clear the marks that nobody has made again since they were read.

    Only the holder of the turn clears marks, so a version never starts again behind its back.
    """
    for chunk in chunks(versions):
        # A crawl that has locked a mark is making it again, and to wait for it would risk a deadlock.
        rows = db.execute(select(marks).where(marks.c.page_id.in_(chunk)).with_for_update(skip_locked=True)).all()
        db.execute(marks.delete().where(marks.c.page_id.in_([page for page, now in rows if now == versions[page]])))


def distrust(db: Connection, page_ids: Sequence[int]) -> None:
    """Have these pages written or deleted again, whatever is known of them and whoever is syncing."""
    signals.add(db, (Signals(page_id, 0) for page_id in set(page_ids) - signals.by_ids(db, page_ids).keys()))
    signals.assign(db, page_ids, digest=0, stage=Stage.CHANGED)
    add(db, page_ids)
    for chunk in chunks(page_ids):
        db.execute(marks.update().where(marks.c.page_id.in_(chunk)).values(version=marks.c.version + 1))
