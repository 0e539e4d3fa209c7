"""The latest content of each page: its bytes, and the document that was extracted from them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Text, cast, func, select

from engine.document import Document, Kind, Resource
from engine.errors import DamagedBlob
from engine.store import blob_format
from engine.store.crawl import outdated_documents
from engine.store.database import Connection, chunks, one_of
from engine.store.document_blobs import intact_document, pack_document, unpack_document
from engine.store.tables.crawl import snapshots

_MEDIA = (Kind.IMAGE, Kind.AUDIO, Kind.VIDEO, Kind.OTHER)
# The headers are read as text, so that damaged JSON fails one row and not the whole query.
_CHECKED = (cast(snapshots.c.headers, Text).label("headers"), snapshots.c.document, snapshots.c.body)


@dataclass(frozen=True, slots=True)
class Snapshot:
    taken_at: float
    headers: dict[str, str]
    body: bytes  # empty for media, of which only the tags and a thumbnail are kept
    document: Document


def save(db: Connection, content: Mapping[int, tuple[float, Resource, Document]]) -> None:
    if not content:
        return
    erase(db, content)
    rows = [
        {
            "page_id": page_id,
            "taken_at": taken_at,
            "headers": resource.headers,
            "document": pack_document(document),
            "thumbnail": document.thumbnail,
            "body": blob_format.pack(b"" if document.kind in _MEDIA else resource.body),
        }
        for page_id, (taken_at, resource, document) in content.items()
    ]
    db.execute(snapshots.insert(), rows)
    expiries = {page_id: document.unavailable_after for page_id, (_, _, document) in content.items()}
    outdated_documents.add(db, {page_id: expiry for page_id, expiry in expiries.items() if expiry})


def erase(db: Connection, page_ids: Iterable[int]) -> None:
    for chunk in chunks(page_ids):
        db.execute(snapshots.delete().where(one_of(db, snapshots.c.page_id, chunk)))


def get(db: Connection, page_id: int) -> Snapshot | None:
    """A page's snapshot, or None if it has none or it is damaged."""
    statement = select(*_CHECKED, snapshots.c.taken_at, snapshots.c.thumbnail).where(snapshots.c.page_id == page_id)
    if (row := db.execute(statement).first()) is None:
        return None
    try:
        document = unpack_document(row.document)
        snapshot = Snapshot(row.taken_at, _headers(row.headers), blob_format.unpack(row.body), document)
    except DamagedBlob:
        return None
    snapshot.document.thumbnail = row.thumbnail
    return snapshot


def documents(db: Connection, page_ids: Iterable[int]) -> dict[int, Document]:
    """The documents of those pages that have an undamaged one, without links or thumbnails."""
    unpacked = ((page_id, intact_document(blob)) for page_id, blob in packed_documents(db, page_ids))
    return {page_id: document for page_id, document in unpacked if document}


def document_sizes(db: Connection, page_ids: Iterable[int]) -> dict[int, int]:
    """The bytes of each page's compressed document, which is not read."""
    statement = select(snapshots.c.page_id, func.length(snapshots.c.document))
    return dict(db.execute(statement.where(one_of(db, snapshots.c.page_id, page_ids))).all())


def packed_documents(db: Connection, page_ids: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    for chunk in chunks(page_ids):
        statement = select(snapshots.c.page_id, snapshots.c.document).where(one_of(db, snapshots.c.page_id, chunk))
        yield from db.execute(statement).all()


def find_damaged(db: Connection, page_ids: Sequence[int]) -> list[int]:
    """Those of the pages whose snapshot can't be read."""
    rows = db.execute(select(snapshots.c.page_id, *_CHECKED).where(snapshots.c.page_id.in_(page_ids)))
    return [row.page_id for row in rows if not _is_intact(row.headers, row.document, row.body)]


def _is_intact(headers: str, document: bytes, body: bytes) -> bool:
    try:
        _headers(headers)
        if not blob_format.version_of(document):
            unpack_document(document)  # with no checksum, reading it is the best check
    except DamagedBlob:
        return False
    return blob_format.is_intact(document) and blob_format.is_intact(body)


def _headers(stored: str) -> dict[str, str]:
    try:
        return json.loads(stored)
    except ValueError as error:
        raise DamagedBlob(str(error)) from None
