"""What a field would read from stored pages, before it is saved."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from engine.errors import BadInput
from engine.field_specs import FieldOrigin, FieldSpec, field_name
from engine.index.fields.typed_values import FieldReader
from engine.model import Page
from engine.operate.fields.definition import Definition
from engine.store.crawl import page_samples, pages, sites, snapshots
from engine.store.database import Connection
from engine.urls import parse_url

PAGES_TRIED = 200
PAGES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class PagePreview:
    url: str
    written: Any  # as the page has it; None where nothing matches
    value: Any  # as a hit would have it; None where it can't be read as the field's type


def preview(db: Connection, definition: Definition, url: str = "") -> list[PagePreview]:
    """Try a field on the page at a URL, or else on the first few pages of a sample that have it."""
    name, rule = definition.name, definition.rule
    spec = FieldSpec(name, definition.type, 0, FieldOrigin.DECLARED)
    reader = FieldReader(db, {name: spec}, [replace(rule, site_id=None)] if rule else [])

    def read(page: Page) -> PagePreview:
        if not (document := snapshots.documents(db, [page.id]).get(page.id)):
            return PagePreview(page.url, None, None)
        given = [value for key, value in document.fields.items() if field_name(key) == name and not rule]
        document = replace(document, fields={name: given[0]} if given else {})
        fields = reader.read(page, document)
        value = fields.shown.get(name) if spec in fields.values else None
        return PagePreview(page.url, reader.written(page, document).get(name), value)

    if url:
        return [read(_stored_page(db, url))]
    sample = map(read, islice(_sample(db, rule.site_id if rule else None), PAGES_TRIED))
    return list(islice((one for one in sample if one.written is not None), PAGES_SHOWN))


def _stored_page(db: Connection, typed_url: str) -> Page:
    url = parse_url(typed_url)
    if page := next((page for page in pages.by_url(db, url) if page.searchable), None):
        return page
    raise BadInput(f"{url} is not in the results, so it has no snapshot to read. Ask `orbweave why` about it.")


def _sample(db: Connection, site_id: int | None) -> Iterator[Page]:
    site_ids = [site_id] if site_id else [site.id for site in sites.every(db)]
    for one in site_ids:
        yield from pages.by_ids(db, page_samples.searchable(db, one, PAGES_TRIED // len(site_ids) or 1)).values()
