"""Reads and writes the tables `editions` and `declared_editions`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Table, select

from engine.model import Role
from engine.store.database import Connection, chunks
from engine.store.tables.crawl import pages
from engine.store.tables.signals import declared_editions, editions, signals


class Declared(NamedTuple):
    """A row of the table `declared_editions`, where each field is described."""

    versions: list[str]
    translations: list[tuple[int, str]]


class Edition(NamedTuple):
    """A row of the table `editions`, where each field is described."""

    lead_id: int
    version: str | None
    folder: str | None
    language: str | None
    age: int
    position: int
    outdated: bool


class SitePage(NamedTuple):
    """A searchable page, with the facts that show its version and language."""

    id: int
    key: int
    url: str
    depth: int
    title: str | None
    language: str | None
    canonical_key: int | None
    versions: Sequence[str]
    translations: Mapping[int, str]


class FamilyPage(NamedTuple):
    id: int
    url: str
    edition: Edition


_EDITION = [editions.c[name] for name in Edition._fields]


def site_pages(db: Connection, site_id: int) -> Iterator[SitePage]:
    own = (pages.c[name] for name in SitePage._fields if name not in Declared._fields)
    statement = (
        select(*own, declared_editions.c.versions, declared_editions.c.translations)
        .join_from(signals, pages, pages.c.id == signals.c.page_id)
        .outerjoin(declared_editions, declared_editions.c.page_id == pages.c.id)
        .where(signals.c.site_id == site_id, pages.c.searchable, pages.c.role == Role.PAGE)
    )
    rows = db.execute(statement.execution_options(yield_per=2000))
    return (SitePage._make([*page, versions or (), dict(named or ())]) for *page, versions, named in rows)


def of_site(db: Connection, site_id: int) -> dict[int, Edition]:
    statement = select(editions.c.page_id, *_EDITION).join(signals).where(signals.c.site_id == site_id)
    return {page_id: Edition(*row) for page_id, *row in db.execute(statement)}


def by_ids(db: Connection, page_ids: Iterable[int]) -> dict[int, Edition]:
    statement = select(editions.c.page_id, *_EDITION)
    rows = (row for chunk in chunks(page_ids) for row in db.execute(statement.where(editions.c.page_id.in_(chunk))))
    return {page_id: Edition(*row) for page_id, *row in rows}


def led_by(db: Connection, lead_ids: Iterable[int]) -> list[int]:
    """The ids of all pages in the families that these pages lead."""
    statement = select(editions.c.page_id)
    return [one for chunk in chunks(lead_ids) for one in db.scalars(statement.where(editions.c.lead_id.in_(chunk)))]


def copies_of(db: Connection, page_ids: Iterable[int]) -> list[int]:
    """The ids of the near-duplicates of these pages, which follow them into a family's result."""
    statement = select(signals.c.page_id)
    return [one for chunk in chunks(page_ids) for one in db.scalars(statement.where(signals.c.original_id.in_(chunk)))]


def families(db: Connection, page_ids: Iterable[int]) -> dict[int, list[FamilyPage]]:
    """The searchable pages of these pages' families, in their order, under the id of each page in them."""
    found: dict[int, list[FamilyPage]] = {edition.lead_id: [] for edition in by_ids(db, page_ids).values()}
    statement = select(pages.c.id, pages.c.url, *_EDITION).where(pages.c.id == editions.c.page_id, pages.c.searchable)
    for chunk in chunks(list(found)):
        rows = db.execute(statement.where(editions.c.lead_id.in_(chunk)).order_by(editions.c.position))
        for page_id, url, *row in rows:
            edition = Edition(*row)
            found[edition.lead_id].append(FamilyPage(page_id, url, edition))
    return {page.id: family for family in found.values() for page in family}


def replace(db: Connection, page_ids: Iterable[int], new: Mapping[int, Edition]) -> None:
    _replace(db, editions, page_ids, {page_id: row._asdict() for page_id, row in new.items()})


def replace_declared(db: Connection, page_ids: Iterable[int], new: Mapping[int, Declared]) -> None:
    _replace(db, declared_editions, page_ids, {page_id: row._asdict() for page_id, row in new.items()})


def _replace(db: Connection, table: Table, page_ids: Iterable[int], rows: Mapping[int, dict[str, Any]]) -> None:
    for chunk in chunks(page_ids):
        db.execute(table.delete().where(table.c.page_id.in_(chunk)))
    if rows:
        db.execute(table.insert(), [{"page_id": page_id, **row} for page_id, row in rows.items()])
