"""A `Document` as the store keeps it. It needs no database, so a worker process can unpack documents too."""

from dataclasses import fields
from operator import attrgetter, itemgetter
from typing import Any

from engine.document import Document, Kind
from engine.errors import DamagedBlob
from engine.store import blob_format

_STORED_FIELDS = [field.name for field in fields(Document) if field.name not in ("links", "thumbnail")]
_stored_values, _in_field_order = attrgetter(*_STORED_FIELDS), itemgetter(*_STORED_FIELDS)


def document_fields(document: Document) -> dict[str, Any]:
    return dict(zip(_STORED_FIELDS, _stored_values(document), strict=True))


def document_from(stored: dict[str, Any]) -> Document:
    """Build a `Document` from stored JSON.

    A missing field gets its default, and one that no longer exists is ignored.
    """
    try:
        document = Document(*_in_field_order(stored))  # which takes a fifth of the time of keywords
    except KeyError:
        document = Document(**{name: stored[name] for name in _STORED_FIELDS if name in stored})
    document.kind = Kind(document.kind)
    document.sections = [(line, fragment) for line, fragment in document.sections]
    document.outline = [(line, level, heading) for line, level, heading in document.outline]
    return document


def pack_document(document: Document) -> bytes:
    return blob_format.pack_json(document_fields(document))


def unpack_document(blob: bytes) -> Document:
    """Raises DamagedBlob if it is damaged."""
    try:
        return document_from(blob_format.unpack_json(blob))
    except (TypeError, ValueError) as error:
        raise DamagedBlob(str(error)) from None


def intact_document(blob: bytes) -> Document | None:
    try:
        return unpack_document(blob)
    except DamagedBlob:
        return None
