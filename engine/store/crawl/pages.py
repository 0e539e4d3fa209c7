"""Reading and writing rows of `pages`."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Integer, Text, bindparam, func, select

from engine.model import Page, Reason, Role
from engine.store.bulk_rows import integer_rows, placeholder
from engine.store.database import Connection, chunks, one_of
from engine.store.indexing import withheld_pages
from engine.store.tables.crawl import pages
from engine.store.tables.signals import signals
from engine.urls import url_key

_FIELDS = [field.name for field in fields(Page)]
_IDENTITY = ("id", "site_id", "key", "host")
_MUTABLE = [name for name in _FIELDS if name not in _IDENTITY]
_REASONS = {reason.value: reason for reason in Reason}
_ROLES = {role.value: role for role in Role}

PAGE = select(*(pages.c[name] for name in _FIELDS))


def page_from(row: Sequence[Any]) -> Page:
    page = Page(*row)
    page.reason, page.role = _REASONS[page.reason], _ROLES[page.role]
    return page


def where(db: Connection, *conditions: ColumnElement[bool]) -> list[Page]:
    return [page_from(row) for row in db.execute(PAGE.where(*conditions).order_by(pages.c.id)).all()]


def get(db: Connection, page_id: int) -> Page | None:
    return by_ids(db, [page_id]).get(page_id)


def by_ids(db: Connection, page_ids: Iterable[int]) -> dict[int, Page]:
    return {page.id: page for chunk in chunks(page_ids) for page in where(db, one_of(db, pages.c.id, chunk))}


def by_keys(db: Connection, site_id: int, keys: Iterable[int]) -> dict[int, Page]:
    # Filtering by site here keeps SQLite from scanning the site's index in place of the keys'.
    found = (page for chunk in chunks(keys) for page in where(db, one_of(db, pages.c.key, chunk)))
    return {page.key: page for page in found if page.site_id == site_id}


def by_url(db: Connection, url: str) -> list[Page]:
    """What each site knows of a resolved URL."""
    return where(db, pages.c.key == url_key(url))


def batches(db: Connection, *conditions: ColumnElement[bool], size: int = 2000) -> Iterator[list[Page]]:
    """All matching pages in the order of their ids, a batch at a time."""
    ids = db.scalars(select(pages.c.id).where(*conditions).order_by(pages.c.id)).all()
    for chunk in chunks(ids, size):
        yield where(db, one_of(db, pages.c.id, chunk))


def of_site(db: Connection, site_id: int) -> Iterator[list[Page]]:
    return batches(db, pages.c.site_id == site_id)


def scheduled(db: Connection, site_id: int) -> Iterator[list[Page]]:
    """A site's pages that have a next visit, a batch at a time."""
    return batches(db, pages.c.site_id == site_id, pages.c.next_visit.is_not(None))


def with_reasons(db: Connection, site_id: int, reasons: Collection[Reason]) -> Iterator[list[Page]]:
    return batches(db, pages.c.site_id == site_id, pages.c.reason.in_(reasons))


def sharing_text(db: Connection, text_hashes: Iterable[int]) -> Iterator[Page]:
    """The pages with these texts, leaving out a page that is alone with its text and is not marked as a duplicate."""
    for chunk in chunks(text_hashes):
        shared = (
            select(pages.c.text_hash)
            .where(one_of(db, pages.c.text_hash, chunk))
            .group_by(pages.c.text_hash)
            .having((func.count() > 1) | (func.count(pages.c.target_id) > 0))
        )
        yield from where(db, pages.c.text_hash.in_(shared))


def link_targets(db: Connection, keys: Iterable[int], final: Collection[Reason]) -> Iterator[tuple[int, ...]]:
    """For each page with one of these URL keys: its site id, key, id, depth, and whether a new link may change it.

    A link may change embedded media, a sitemap, or a page that is not fetched for a reason that is not in `final`.
    """
    is_open = (pages.c.role != Role.PAGE) | (pages.c.next_visit.is_(None) & pages.c.reason.not_in(final))
    columns = pages.c.site_id, pages.c.key, pages.c.id, pages.c.depth, is_open.cast(Integer)
    for chunk in chunks(keys, 10_000):
        yield from integer_rows(db, columns, one_of(db, pages.c.key, chunk))


def add(db: Connection, new: Sequence[Page]) -> None:
    """Insert pages, and give each its id. A page that another job has just added keeps that id.

    Of two jobs that queue a page at once, the one with the shorter route sets its depth.
    """
    if not new:
        return
    names = _FIELDS[1:]
    slots = ", ".join([placeholder(db)] * len(names))
    statement = (
        f"INSERT INTO pages ({', '.join(names)}) VALUES ({slots}) "
        "ON CONFLICT (key, site_id) DO UPDATE SET depth = excluded.depth, found_on = excluded.found_on "
        "WHERE excluded.depth < pages.depth AND excluded.next_visit IS NOT NULL AND pages.next_visit IS NOT NULL"
    )
    db.exec_driver_sql(statement, list(map(attrgetter(*names), new)))
    by_key = {(page.site_id, page.key): page for page in new}
    for chunk in chunks({page.key for page in new}):
        rows = db.execute(select(pages.c.key, pages.c.site_id, pages.c.id).where(one_of(db, pages.c.key, chunk)))
        for key, site_id, page_id in rows:
            if page := by_key.get((site_id, key)):
                page.id = page_id


def save(db: Connection, changed: Iterable[Page]) -> None:
    """Save changed pages. Searches stop showing one that is no longer searchable as soon as this commits."""
    if saved := list(changed):
        assignments = ", ".join(f"{name} = {placeholder(db)}" for name in _MUTABLE)
        statement = f"UPDATE pages SET {assignments} WHERE id = {placeholder(db)}"
        with withheld_pages.noting_removals(db, saved):
            db.exec_driver_sql(statement, list(map(attrgetter(*_MUTABLE, "id"), saved)))


def replace_url_prefix(db: Connection, site_id: int, old: str, new: str) -> list[int]:
    """Respell a site's URLs in a way that keeps their keys. Returns the ids of those that are in the results."""
    matching = (pages.c.site_id == site_id, pages.c.url.startswith(old, autoescape=True))
    searchable = list(db.scalars(select(pages.c.id).where(*matching, pages.c.searchable)))
    db.execute(pages.update().where(*matching).values(url=new + func.substr(pages.c.url, len(old) + 1, type_=Text)))
    return searchable


def count_scheduled_pages(db: Connection, site_id: int) -> int:
    """The URLs that the site visits, apart from embedded media."""
    scheduled = (pages.c.site_id == site_id, pages.c.next_visit.is_not(None), pages.c.role != Role.EMBED)
    return db.scalar(select(func.count()).where(*scheduled)) or 0


def count_scheduled_by_host(db: Connection, site_id: int) -> dict[str, int]:
    counts = select(pages.c.host, func.count()).where(pages.c.site_id == site_id, pages.c.next_visit.is_not(None))
    return dict(db.execute(counts.group_by(pages.c.host)).all())


def count_removed_since(db: Connection, site_id: int, since: float, reasons: Collection[Reason]) -> int:
    removed = (pages.c.removed_at >= since, pages.c.reason.in_(reasons), pages.c.role == Role.PAGE)
    return db.scalar(select(func.count()).where(pages.c.site_id == site_id, *removed)) or 0


def count_searchable(db: Connection, site_id: int | None = None) -> int:
    """Pages in ordinary results, which leave out embedded media."""
    statement = select(func.count()).where(pages.c.searchable, pages.c.role == Role.PAGE)
    return db.scalar(statement if site_id is None else statement.where(pages.c.site_id == site_id)) or 0


def count_by_reason(db: Connection, site_id: int) -> dict[Reason, int]:
    """How many of a site's URLs have each reason, most first, leaving out sitemaps and embedded media."""
    statement = select(pages.c.reason, func.count()).where(pages.c.site_id == site_id, pages.c.role == Role.PAGE)
    rows = db.execute(statement.group_by(pages.c.reason).order_by(func.count().desc(), pages.c.reason))
    return {Reason(reason): count for reason, count in rows}


def set_targets(db: Connection, targets: Mapping[int, int]) -> None:
    """Say where pages redirect to."""
    if targets:
        statement = pages.update().where(pages.c.id == bindparam("source")).values(target_id=bindparam("target"))
        db.execute(statement, [{"source": source, "target": target} for source, target in targets.items()])


def examples(db: Connection, site_id: int, reason: Reason, count: int) -> list[Page]:
    statement = PAGE.where(pages.c.site_id == site_id, pages.c.reason == reason).order_by(pages.c.id).limit(count)
    return [page_from(row) for row in db.execute(statement)]


def authorities(db: Connection, page_ids: Iterable[int]) -> dict[int, float]:
    """The PageRank of those pages that have one, where 1 is the average."""
    ranked = select(signals.c.page_id, signals.c.authority).where(signals.c.authority.is_not(None))
    rows = (row for chunk in chunks(page_ids) for row in db.execute(ranked.where(one_of(db, signals.c.page_id, chunk))))
    return {page_id: 2.0**level for page_id, level in rows}
