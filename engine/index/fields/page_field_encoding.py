"""How the index holds a page's own fields, such as its brand and price.

Each backend keeps their values under `fields.NAME`. The fields below hold what all of them need in common.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any

from engine.field_specs import FieldSpec, FieldType, keyword_key
from engine.index.document import IndexDocument
from engine.index.fields.kinds import KeywordField, TextField

VALUES = "fields"
KEYS = "field_keys"  # NAME:VALUE for each keyword, in one spelling, which filters look up
BANDS = "field_bands"  # NAME:BAND for each number and date, from whose counts the ranges of a facet are made
NAMES = "field_names"
UNREADABLE = "unreadable_fields"

_TWO_DIGITS = Context(prec=2, rounding=ROUND_FLOOR)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def value_field(name: str) -> str:
    return f"{VALUES}.{name}"


def key(name: str, value: str) -> str:
    return f"{name}:{keyword_key(value)}"


def _keys(page: IndexDocument) -> list[str]:
    keywords = ((spec, values) for spec, values in page.field_values.items() if spec.type is FieldType.KEYWORD)
    keys = [key(spec.name, value) for spec, values in keywords for value in values]
    return list(dict.fromkeys([*keys, *(key("version", name) for name in page.version_names)]))


def _bands(page: IndexDocument) -> list[str]:
    return [f"{spec.name}:{_band(spec, values[0])}" for spec, values in page.field_values.items() if spec.is_ordered]


def _band(spec: FieldSpec, value: float) -> str:
    """A date's year, or a number rounded down to two significant digits."""
    if spec.type is FieldType.DATE:
        return f"{(_EPOCH + timedelta(seconds=value)).year:04}"
    return str(_TWO_DIGITS.normalize(Decimal(repr(value))))


def _searched_text(page: IndexDocument) -> list[str]:
    """The text of a page's fields that is searched.

    It leaves out dates, URLs, and tags that repeat the meta keywords.
    """
    wordless = {spec.name for spec in page.field_values if spec.type in (FieldType.DATE, FieldType.URL)}
    shown = {name: value for name, value in page.fields.items() if name not in wordless}
    tags = [tag for tag in _texts(shown.pop("tags", None)) if tag not in page.keywords]
    unshown = [text for name, text in page.unreadable_fields.items() if name not in shown]
    return ["\n".join([*_texts(shown), *tags, *unshown])]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


FIELDS = (
    TextField("field_text", _searched_text, {"loose": 0.3, "exact": 0.3, "phrase": 0.2}),
    KeywordField(KEYS, _keys),
    KeywordField(BANDS, _bands, counted=10_000),
    KeywordField(NAMES, lambda page: [spec.name for spec in page.field_values], counted=1000),
    KeywordField(UNREADABLE, lambda page: list(page.unreadable_fields), counted=1000),
)
