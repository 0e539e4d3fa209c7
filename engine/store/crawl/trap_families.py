"""Queries on the families of suspect URLs that the trap budgets count."""

from collections.abc import Iterator

from sqlalchemy import func, select

from engine.model import Page, Reason
from engine.store.crawl import pages
from engine.store.database import Connection
from engine.store.tables import crawl as tables

_column = tables.pages.c


def spent_budgets(db: Connection, site_id: int) -> list[tuple[int, int, int]]:
    """For each family: its key, how many of its URLs were let in, and how many pages those were found on."""
    counts = select(_column.family, func.count(), func.count(_column.found_on.distinct()))
    let_in = (_column.site_id == site_id, _column.family.is_not(None), _column.reason != Reason.TRAP)
    return [(key, urls, parents) for key, urls, parents in db.execute(counts.where(*let_in).group_by(_column.family))]


def with_cut_urls(db: Connection, site_id: int) -> list[int]:
    """The keys of the families in which some URL was cut as a trap."""
    cut = (_column.site_id == site_id, _column.reason == Reason.TRAP, _column.family.is_not(None))
    return list(db.scalars(select(_column.family).where(*cut).distinct()))


def latest_let_in(db: Connection, site_id: int, family: int, count: int) -> dict[int, Page]:
    """By id, the last pages of a family that were let in before its budget ran out."""
    let_in = (_column.site_id == site_id, _column.family == family, _column.next_visit.is_not(None))
    return pages.by_ids(
        db, db.scalars(select(_column.id).where(*let_in).order_by(_column.id.desc()).limit(count)).all()
    )


def cut_urls(db: Connection, site_id: int, family: int) -> Iterator[list[Page]]:
    """The URLs of a family that were cut, a batch at a time."""
    return pages.batches(db, _column.site_id == site_id, _column.reason == Reason.TRAP, _column.family == family)
