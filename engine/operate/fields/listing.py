"""The fields of an installation, with their rules and how many results have each."""

from dataclasses import dataclass

from engine.field_specs import FieldOrigin, FieldType, RuleSource
from engine.index.fields import page_field_encoding
from engine.index.query import Is, Where
from engine.search.searcher import Searcher
from engine.store.crawl import sites
from engine.store.database import Store
from engine.store.indexing import field_catalog

_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class ListedRule:
    source: RuleSource
    expression: str
    site: str | None


@dataclass(frozen=True, slots=True)
class ListedField:
    name: str
    type: FieldType
    origin: FieldOrigin
    rules: list[ListedRule]
    pages: int  # a page and its copies count once
    unreadable: int  # pages whose value is not of the field's type
    unreadable_examples: list[str]  # their URLs


def list_fields(store: Store, searcher: Searcher) -> list[ListedField]:
    with store.read() as db:
        catalog, rules = field_catalog.read(db), field_catalog.rules(db)
        site_names = {site.id: site.name for site in sites.every(db)}
    counted = (page_field_encoding.NAMES, page_field_encoding.UNREADABLE)
    counts = searcher.inspect(lambda reader: reader.facets(Where(), counted)) or {}

    def examples(name: str) -> list[str]:
        hits = searcher.inspect(
            lambda reader: reader.sample(Where((Is(page_field_encoding.UNREADABLE, (name,)),)), _EXAMPLES)
        )
        return [hit.page.url for hit in hits or ()]

    listed = []
    for name, spec in catalog.items():
        own = [
            ListedRule(one.source, one.expression, site_names.get(one.site_id or 0))
            for one in rules
            if one.name == name
        ]
        pages, unreadable = (counts.get(field, {}).get(name, 0) for field in counted)
        listed.append(
            ListedField(name, spec.type, spec.origin, own, pages, unreadable, examples(name) if unreadable else [])
        )
    return listed
