"""Stores what near-duplicate detection needs: each page's MinHash, and its locality-sensitive hashing (LSH) bands."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter

from sqlalchemy import bindparam, select

from engine.store import blob_format
from engine.store.bulk_rows import insert_rows, placeholder
from engine.store.database import Connection, chunks, one_of
from engine.store.tables.crawl import runs
from engine.store.tables.signals import bands, likenesses


def by_ids(db: Connection, page_ids: Iterable[int]) -> dict[int, bytes]:
    """These pages' stored MinHashes. Raises DamagedBlob if one is damaged."""
    rows = (db.execute(select(likenesses).where(one_of(db, likenesses.c.page_id, chunk))) for chunk in chunks(page_ids))
    return {page_id: blob_format.unpack(packed) for chunk in rows for page_id, packed in chunk}


def replace(db: Connection, page_ids: Iterable[int], new: Mapping[int, bytes]) -> None:
    for chunk in chunks(page_ids):
        db.execute(likenesses.delete().where(one_of(db, likenesses.c.page_id, chunk)))
    insert_rows(db, likenesses, [(page_id, blob_format.pack(data)) for page_id, data in new.items()])


def find_damaged(db: Connection, page_ids: Sequence[int]) -> list[int]:
    rows = db.execute(select(likenesses).where(likenesses.c.page_id.in_(page_ids)))
    return [page_id for page_id, packed in rows if not blob_format.is_intact(packed)]


def erase(db: Connection, page_ids: Sequence[int]) -> None:
    """Erase the pages' MinHashes and bands, without reading them. This scans every band."""
    replace(db, page_ids, {})
    db.execute(bands.delete().where(bands.c.page_id.in_(page_ids)))


def refile(db: Connection, dropped: Iterable[tuple[int, int]], added: Iterable[tuple[int, int]]) -> None:
    """Move pages between LSH bands. `dropped` and `added` are pairs of a band and a page id."""
    if rows := [{"old": band, "page": page_id} for band, page_id in dropped]:
        db.execute(bands.delete().where(bands.c.band == bindparam("old"), bands.c.page_id == bindparam("page")), rows)
    insert_rows(db, bands, sorted(added, key=itemgetter(0)))


def shared(db: Connection, wanted: Iterable[int]) -> dict[int, list[int]]:
    """The pages under each of these bands that has more than one."""
    found = defaultdict(list)
    for chunk in chunks(sorted(wanted)):
        # A page has 15 bands, and SQLAlchemy takes longer to fill in so many values than the database to look them up.
        listed = ", ".join([placeholder(db)] * len(chunk))
        statement = (
            "SELECT band, page_id FROM bands WHERE band IN "
            f"(SELECT band FROM bands WHERE band IN ({listed}) GROUP BY band HAVING count(*) > 1)"
        )
        for band, page_id in db.exec_driver_sql(statement, tuple(chunk)).all():
            found[band].append(page_id)
    return found


def crawl_ends(db: Connection, site_id: int) -> Sequence[float]:
    """When the site's complete crawls ended, oldest first."""
    finished = (runs.c.site_id == site_id) & (runs.c.ending == "finished") & runs.c.ended_at.is_not(None)
    return db.scalars(select(runs.c.ended_at).where(finished).order_by(runs.c.ended_at)).all()
