"""Gives a stored page's fields their types. They come from its document, and from the operator's rules.

Rules are applied to the snapshot whenever the page is indexed, so a new rule needs no crawl. The snapshot of a page
that a pipeline has redacted holds only what the pipeline left.
"""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from engine.document import Document, Kind, Resource
from engine.extract.html.fields.automatic import one_or_many
from engine.extract.html.fields.rules import RulePage
from engine.extract.strings import decode, squeeze
from engine.extract.written_values import iso_date, read_date, read_number
from engine.field_specs import (
    LONGEST_KEYWORD,
    MOST_FOUND_FIELDS,
    MOST_VALUES,
    FieldOrigin,
    FieldRule,
    FieldSpec,
    FieldType,
    field_name,
    keyword_key,
)
from engine.model import Page
from engine.store.crawl import snapshots
from engine.store.database import Connection
from engine.store.indexing import field_catalog
from engine.store.indexing.field_catalog import Catalog
from engine.timestamps import iso
from engine.urls import resolve

_LARGEST_NUMBER = 1e300
_LONGEST_QUOTED = 100  # characters of a value that can't be read
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ALWAYS_LISTS = ("tags", "breadcrumb")


@dataclass(slots=True)
class PageFields:
    shown: dict[str, Any] = field(default_factory=dict)  # what a hit has in `fields`
    values: dict[FieldSpec, list[Any]] = field(default_factory=dict)  # a date is in seconds since the epoch
    unreadable: dict[str, str] = field(default_factory=dict)  # what was written, where it isn't of the field's type
    unlisted: dict[str, FieldType] = field(default_factory=dict)  # not in the catalog, with the type that would suit


class FieldReader:
    """Reads pages' field values, within one transaction."""

    def __init__(self, db: Connection, catalog: Catalog, rules: Sequence[FieldRule]) -> None:
        self._db, self.catalog = db, catalog
        self._rules = sorted(rules, key=lambda rule: rule.site_id is not None)

    @classmethod
    def of_store(cls, db: Connection) -> "FieldReader":
        return cls(db, field_catalog.read(db), field_catalog.rules(db))

    @property
    def has_room(self) -> bool:
        """Whether the catalog has room for more fields that are found on pages."""
        return field_catalog.count(self.catalog, FieldOrigin.FOUND) < MOST_FOUND_FIELDS

    def read(self, page: Page, document: Document, version: str | None = None) -> PageFields:
        """Read a page's fields.

        `version` is the version detected for the page, which only an operator's rule overrides.
        """
        fields = PageFields()
        if version and version not in map(str, _parts(document.fields.get("version"))):
            document = replace(document, fields=document.fields | {"version": version})
        for key, written in self.written(page, document).items():
            fields.shown[key] = written
            if not (name := field_name(key)):
                continue
            parts = _parts(written)
            if spec := self.catalog.get(name):
                _add(fields, key, spec, _typed(spec.type, parts, page.url, document.language))
            elif parts and (type_ := _suitable_type(written, parts)):
                fields.unlisted[name] = type_
        return fields

    def written(self, page: Page, document: Document) -> dict[str, Any]:
        """A page's field values before they are typed.

        A site's own rule wins, then other rules, then the document's fields.
        """
        rules = {rule.name: rule for rule in self._rules if rule.site_id in (None, page.site_id)}
        source = RulePage(page.url, partial(self._markup, page, document))
        ruled = {name: one_or_many(values) for name, rule in rules.items() if (values := source.values(rule))}
        return {key: value for key, value in document.fields.items() if field_name(key) not in ruled} | ruled

    def _markup(self, page: Page, document: Document) -> str:
        is_html = document.kind is Kind.PAGE and "html" in document.content_type
        snapshot = snapshots.get(self._db, page.id) if is_html else None
        return decode(Resource(page.url, snapshot.body, snapshot.headers))[1] if snapshot else ""


def _add(fields: PageFields, key: str, spec: FieldSpec, values: list[Any]) -> None:
    """Add a field's typed values.

    A field that the operator didn't declare is shown as written, as its type is a guess.
    """
    written, is_guess = fields.shown[key], spec.origin is FieldOrigin.FOUND
    if values:
        fields.values[spec] = values
    elif _parts(written):
        quoted = written if isinstance(written, str) else json.dumps(written, ensure_ascii=False)
        fields.unreadable[spec.name] = quoted[:_LONGEST_QUOTED]
    if is_guess or spec.type in (FieldType.KEYWORD, FieldType.TEXT):
        if spec.name in _ALWAYS_LISTS and not isinstance(written, list):
            fields.shown[key] = _parts(written)
    elif values:
        fields.shown[key] = iso(values[0]) if spec.type is FieldType.DATE else values[0]
    else:
        del fields.shown[key]


def _parts(written: Any) -> list[Any]:
    return [part for part in (written if isinstance(written, list) else [written]) if part not in (None, "")]


def _typed(type_: FieldType, parts: list[Any], url: str, language: str | None) -> list[Any]:
    """Convert values to the field's type. Keywords and texts keep all values, and other types the first valid one."""
    scalars = [part for part in parts[:MOST_VALUES] if not isinstance(part, dict | list)]
    texts = list(filter(None, map(_as_text, scalars)))
    match type_:
        case FieldType.TEXT:
            return texts
        case FieldType.KEYWORD:
            by_key = {keyword_key(text): text for text in reversed(texts) if len(text) <= LONGEST_KEYWORD}
            return list(reversed(by_key.values()))
        case FieldType.NUMBER:
            read: list[Any] = [_number(part, language) for part in scalars]
        case FieldType.DATE:
            read = [read_date(text, language) for text in texts]
        case FieldType.URL:
            read = [resolve(url, text) for text in texts]
    return [value for value in read if value is not None][:1]


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return squeeze(value)
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def _number(value: Any, language: str | None) -> float | None:
    number = read_number(value, language) if isinstance(value, str) else None if isinstance(value, bool) else value
    return number + 0 if number is not None and math.fabs(number) < _LARGEST_NUMBER else None  # -0.0 + 0 is 0.0


def _suitable_type(written: Any, parts: list[Any]) -> FieldType | None:
    """The field type that suits a value. None for long text and nested values, which are only searched."""
    if isinstance(written, int | float) and not isinstance(written, bool):
        return FieldType.NUMBER
    if isinstance(written, str) and _ISO_DAY.match(written) and iso_date(written) is not None:
        return FieldType.DATE
    is_short = all(not isinstance(part, dict | list) and len(str(part)) <= LONGEST_KEYWORD // 2 for part in parts)
    return FieldType.KEYWORD if is_short else None
