"""Passages and their vectors: the queue of those that wait for one, and the changes that servers follow."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Row, Select, bindparam, func, select, union

from engine.store import facts
from engine.store.database import Connection, SiteIds, among, chunks, one_of, upsert
from engine.store.signals.page_signals import PageSignals
from engine.store.tables import crawl as crawl_tables
from engine.store.tables.signals import signals
from engine.store.tables.vectors import cut_pages, passages

_IS_CURRENT = select(cut_pages.c.page_id, cut_pages.c.stamp == signals.c.stamp).join(signals)
_VERSION = "vector_version"
_REFUSED, _LAST = -1, 2**31 - 1  # priorities: out of the queue, and at its end


class StoredPassage(NamedTuple):
    model: int
    position: int
    start: int
    stop: int
    text_hash: int
    priority: int


class WaitingPassage(NamedTuple):
    page_id: int
    model: int
    text_hash: int


class PagesToEmbed(NamedTuple):
    """The indexed pages of some sites or of all, but for those that are skipped."""

    models: int  # the id of the choice of embedding models
    skipped_sites: Collection[int] = ()
    site_ids: SiteIds = None


def version(db: Connection) -> int:
    """The vectors' version number, which rises with each transaction that changes any vector."""
    return int(facts.get(db, _VERSION) or 0)


def uncut_pages(db: Connection, wanted: PagesToEmbed) -> list[int]:
    """The indexed pages that are new, or have changed since they were cut into passages."""
    return list(db.scalars(_uncut(wanted).order_by(signals.c.page_id)))


def count_waiting_pages(db: Connection, wanted: PagesToEmbed) -> int:
    waiting = union(_uncut(wanted), _waiting(wanted, passages.c.page_id))
    return db.scalar(select(func.count()).select_from(waiting.subquery())) or 0


def count_waiting_passages(db: Connection, wanted: PagesToEmbed) -> int:
    return db.scalar(_waiting(wanted, func.count())) or 0


def has_vectors(db: Connection, model: int) -> bool:
    done = select(passages.c.page_id).where(passages.c.priority.is_(None), passages.c.model == model)
    return db.scalar(done.limit(1)) is not None


def next_waiting(db: Connection, wanted: PagesToEmbed, models: Collection[int], limit: int) -> list[WaitingPassage]:
    """The passages that these models are to embed next."""
    waiting = _waiting(wanted, passages.c.page_id).add_columns(passages.c.model, passages.c.text_hash)
    waiting = waiting.where(passages.c.model.in_(models)).order_by(passages.c.priority, *passages.primary_key)
    return [WaitingPassage(*row) for row in db.execute(waiting.limit(limit))]


def replace_passages(db: Connection, models: int, cut: Sequence[tuple[PageSignals, Sequence[StoredPassage]]]) -> None:
    """Give pages new passages. One whose text has a vector already, on any page, keeps that vector."""
    changed = _raise_version(db)
    # The sync may have erased a page meanwhile. The lock keeps it from doing so until this transaction ends.
    existing = select(signals.c.page_id).where(signals.c.page_id.in_([page.page_id for page, _ in cut]))
    page_ids = set(db.scalars(existing.with_for_update(read=True, key_share=True)))
    cut = [(page, found) for page, found in cut if page.page_id in page_ids]
    known = _vectors_of(db, {passage.text_hash for _, found in cut for passage in found})
    db.execute(cut_pages.delete().where(cut_pages.c.page_id.in_(page_ids)))
    page_rows = [
        {"page_id": page.page_id, "models": models, "stamp": page.stamp, "digest": page.digest, "version": changed}
        for page, _ in cut
    ]
    passage_rows = [
        passage._asdict()
        | {"page_id": page.page_id, "vector": known.get(passage.text_hash)}
        | ({"priority": None} if passage.text_hash in known else {})
        for page, found in cut
        for passage in found
    ]
    for table, rows in ((cut_pages, page_rows), (passages, passage_rows)):
        if rows:
            db.execute(table.insert(), rows)


def save_vectors(db: Connection, by_hash: Mapping[int, bytes]) -> int:
    """Give each vector to every passage that waits with its text. Returns the number of those passages."""
    changed = _raise_version(db)
    is_waiting = passages.c.priority.is_not(None)
    page_ids = db.scalars(select(passages.c.page_id).where(passages.c.text_hash.in_(by_hash), is_waiting)).all()
    if page_ids:
        filled = passages.update().where(passages.c.text_hash == bindparam("hash"), is_waiting)
        rows = [{"hash": text_hash, "new": vector} for text_hash, vector in by_hash.items()]
        db.execute(filled.values(vector=bindparam("new"), priority=None), rows)
    for chunk in chunks(set(page_ids)):
        db.execute(cut_pages.update().where(cut_pages.c.page_id.in_(chunk)).values(version=changed))
    return len(page_ids)


def set_aside(db: Connection, hashes: Collection[int]) -> None:
    """Take the passages with these texts out of the queue, because the embedding server refuses them."""
    refused = passages.update().where(passages.c.text_hash.in_(hashes), passages.c.priority.is_not(None))
    db.execute(refused.values(priority=_REFUSED))


def requeue_refused(db: Connection) -> None:
    db.execute(passages.update().where(passages.c.priority == _REFUSED).values(priority=_LAST))


def requeue(db: Connection, model: int, damaged: Sequence[bytes]) -> None:
    """Have the passages with these vectors embedded again, ahead of all others."""
    for chunk in chunks(damaged):
        having = passages.update().where(passages.c.model == model, passages.c.vector.in_(chunk))
        db.execute(having.values(vector=None, priority=0))


def changed_pages(db: Connection, since: int) -> list[int]:
    """The pages whose vectors have changed after that version."""
    return sorted(db.scalars(select(cut_pages.c.page_id).where(cut_pages.c.version > since)))


def read_vectors(db: Connection, model: int, page_ids: Sequence[int]) -> Iterator[Sequence[Row]]:
    """Batches of whole pages. A row has the page's id, its site's id, a passage's start and stop, and the vector."""
    columns = passages.c.page_id, signals.c.site_id, passages.c.start, passages.c.stop, passages.c.vector
    stored = select(*columns).select_from(passages.join(cut_pages).join(signals))
    stored = stored.where(passages.c.model == model, passages.c.vector.is_not(None))
    for chunk in chunks(page_ids, 200):
        yield db.execute(stored.where(cut_pages.c.page_id.in_(chunk)).order_by(*passages.primary_key)).all()


def current_pages(db: Connection, page_ids: Collection[int]) -> dict[int, bool]:
    """For each of these pages that still has passages, whether they were cut from its present content."""
    rows = (db.execute(_IS_CURRENT.where(one_of(db, cut_pages.c.page_id, chunk))) for chunk in chunks(page_ids))
    return {page_id: same for found in rows for page_id, same in found}


def _raise_version(db: Connection) -> int:
    """Increase the vectors' version. Its row stays locked until the commit, so versions become visible in order."""
    table = crawl_tables.facts
    db.execute(upsert(db, table).values(name=_VERSION, value=0).on_conflict_do_nothing())
    raised = int(db.scalar(select(table.c.value).where(table.c.name == _VERSION).with_for_update()) or 0) + 1
    facts.put(db, _VERSION, raised)
    return raised


def _vectors_of(db: Connection, hashes: Collection[int]) -> dict[int, bytes]:
    stored = select(passages.c.text_hash, passages.c.vector).where(passages.c.vector.is_not(None))
    rows = (db.execute(stored.where(passages.c.text_hash.in_(chunk))) for chunk in chunks(hashes))
    return {text_hash: vector for found in rows for text_hash, vector in found}


def _is_wanted(wanted: PagesToEmbed) -> ColumnElement[bool]:
    # A digest of 0 means that the index doesn't hold the page, or that the sync is writing it.
    of_sites = among(signals.c.site_id, wanted.site_ids) & signals.c.site_id.not_in(wanted.skipped_sites)
    return (signals.c.digest != 0) & of_sites


def _is_current(models: int) -> ColumnElement[bool]:
    return (
        (cut_pages.c.models == models)
        & (cut_pages.c.digest == signals.c.digest)
        & (cut_pages.c.stamp == signals.c.stamp)
    )


def _uncut(wanted: PagesToEmbed) -> Select:
    current = (cut_pages.c.page_id == signals.c.page_id) & _is_current(wanted.models)
    pages = select(signals.c.page_id).outerjoin(cut_pages, current)
    return pages.where(_is_wanted(wanted), cut_pages.c.page_id.is_(None))


def _waiting(wanted: PagesToEmbed, column: ColumnElement[int]) -> Select:
    joined = select(column).select_from(passages.join(cut_pages).join(signals))
    return joined.where(passages.c.priority >= 0, _is_current(wanted.models), _is_wanted(wanted))
