"""The fields that a searcher can know of. Even the name of a field stays hidden if only hidden pages have it."""

import threading

from cachetools import LRUCache

from engine.errors import BadInput, unknown
from engine.field_specs import BUILT_IN_FIELDS
from engine.index.backend import Reader
from engine.index.fields import page_field_encoding
from engine.index.fields.registry import ORDER_FIELDS
from engine.index.query import EMBEDDED, Order
from engine.search.facet_filters import Fields
from engine.search.visibility import Visibility
from engine.store.database import Store
from engine.store.indexing import field_catalog

RELEVANCE = "relevance"
SORTS = (RELEVANCE, *ORDER_FIELDS)

_AUDIENCES_KEPT = 256


class KnownFields:
    """Finds the fields that an audience may know of, asking the index once per commit.

    Threads can share an instance.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: LRUCache[tuple[str, Visibility], Fields] = LRUCache(_AUDIENCES_KEPT)
        self._lock = threading.Lock()

    def of(self, reader: Reader, generation: str, visibility: Visibility) -> Fields:
        with self._lock:
            fields = self._known.get((generation, visibility))
        if fields is None:
            held = reader.facets(visibility.where().without(EMBEDDED), [page_field_encoding.NAMES])[
                page_field_encoding.NAMES
            ]
            with self._store.read() as db:
                fields = {name: spec for name, spec in field_catalog.read(db).items() if name in held}
            with self._lock:
                self._known[generation, visibility] = fields
        return fields


def order_of(sort: str, fields: Fields) -> Order | None:
    """The order that a `sort` value asks for, or None for relevance.

    `price` sorts ascending, and `-price` descending.
    """
    if sort in SORTS:
        return Order(ORDER_FIELDS[sort]) if sort != RELEVANCE else None
    specs = {**BUILT_IN_FIELDS, **fields}
    if not (spec := specs.get(sort.removeprefix("-"))):
        ordered = [sign + name for name, one in specs.items() if one.is_ordered for sign in ("", "-")]
        raise BadInput(unknown("sort", sort, [*SORTS, *ordered]))
    if not spec.is_ordered:
        raise BadInput(f"Only numbers and dates can be sorted by, and the type of {spec.name} is {spec.type}.")
    return Order(spec, descending=sort.startswith("-"))
