"""What every search must first learn from the store. One statement reads it all."""

from typing import Any, NamedTuple

from sqlalchemy import ScalarSelect, exists, select

from engine.store.database import Connection
from engine.store.indexing import site_access
from engine.store.signals import templates
from engine.store.tables.access import withheld_pages
from engine.store.tables.crawl import facts
from engine.store.tables.pins import pins


class SearchState(NamedTuple):
    generation: str  # names the index's latest commit
    access_version: str | None
    suffixes_version: str | None
    has_withheld_pages: bool
    has_pins: bool


def _fact(name: str) -> ScalarSelect[Any]:
    return select(facts.c.value).where(facts.c.name == name).scalar_subquery()


_STATE = select(
    _fact("index_generation"),
    _fact(site_access.VERSION),
    _fact(templates.SUFFIXES_VERSION),
    exists().select_from(withheld_pages),
    exists().select_from(pins),
)


def read(db: Connection) -> SearchState:
    generation, *others = db.execute(_STATE).one()
    return SearchState._make((str(generation), *others))
