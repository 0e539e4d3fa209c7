"""Every field of the index. Both schemas, the ranking profile, filters, facets and hits follow from this list."""

from typing import Any

from xxhash import xxh32_intdigest

from engine.index.document import IndexDocument
from engine.index.fields import filter_fields, page_field_encoding, sort_fields, text_fields
from engine.index.fields.kinds import Field, KeywordField, NumberField, TextField

FIELDS: tuple[Field, ...] = (
    *text_fields.FIELDS,
    *page_field_encoding.FIELDS,
    *filter_fields.FIELDS,
    *sort_fields.FIELDS,
)

TEXT_FIELDS = {field.name: field for field in FIELDS if isinstance(field, TextField)}
KEYWORD_FIELDS = {field.name: field for field in FIELDS if isinstance(field, KeywordField)}
NUMBER_FIELDS = {field.name: field for field in FIELDS if isinstance(field, NumberField)}

FACETS = tuple(name for name, field in KEYWORD_FIELDS.items() if field.facet)
ORDER_FIELDS = {field.sort: name for name, field in NUMBER_FIELDS.items() if field.sort}
# The text fields whose whole values a query can equal, and where the index holds those values.
NAME_FIELDS = {"title": "title_names"} | {name: f"{name}.name" for name, field in TEXT_FIELDS.items() if field.many}

# Raise this with any change to how a field is read, or to how text becomes tokens.
_VERSION = 8
# The next sync builds a new index if the live one has another layout.
LAYOUT = _VERSION << 32 | xxh32_intdigest(" ".join(field.name for field in FIELDS).encode())

# A filler for empty fields. The two backends count empty fields differently in BM25, so none is left empty.
FILLER = "\ua66e"

# What a hit is shown with, besides its body.
_SHOWN = (
    *("id", "url", "site_id", "site", "site_weight", "category", "title", "description", "sections", "outline"),
    *("language", "kind", "filetype", "content_type", "encoding", "size", "modified", "nosnippet", "noarchive"),
    *("second_language", "fields", "original_id", "factors", "notes", "side_text"),
)


def counted_values(name: str) -> int:
    """How many of a field's commonest values a backend counts. A facet shows fewer, after it has merged spellings."""
    return (name in KEYWORD_FIELDS and KEYWORD_FIELDS[name].counted) or 100


def values(page: IndexDocument) -> dict[str, Any]:
    """A page's values for filtering, counting and sorting, by field name. Fields with no value are left out."""
    read = ((field.name, field.read(page)) for field in FIELDS if not isinstance(field, TextField))
    boosts = {name: sort_fields.boost(page, name) for name in sort_fields.BOOST_FIELDS}
    return {name: value for name, value in read if value is not None} | boosts


def shown(page: IndexDocument) -> dict[str, Any]:
    return {name: getattr(page, name) for name in _SHOWN}
