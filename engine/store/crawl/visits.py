"""The last few visits of each page."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select, tuple_

from engine.model import Reason, Role
from engine.store.bulk_rows import insert_rows
from engine.store.database import Connection, chunks
from engine.store.tables.crawl import pages, visits

KEPT = 10


@dataclass(frozen=True, slots=True)
class PastVisit:
    at: float
    outcome: str  # changed, unchanged, or a reason
    status: int | None
    detail: str | None
    seconds: float


def add(db: Connection, rows: Sequence[tuple[int, float, str, int | None, str | None, float]]) -> None:
    """Record visits. Each row is a page's id and the fields of a PastVisit."""
    insert_rows(db, visits, rows)
    same = visits.alias()
    oldest_kept = (
        select(same.c.at).where(same.c.page_id == visits.c.page_id).order_by(same.c.at.desc()).offset(KEPT - 1).limit(1)
    )
    for chunk in chunks(row[0] for row in rows):
        db.execute(visits.delete().where(visits.c.page_id.in_(chunk), visits.c.at < oldest_kept.scalar_subquery()))


def set_outcome(db: Connection, made: Sequence[tuple[int, float]], reason: Reason, detail: str) -> int:
    """Correct the outcome of visits, each given as its page's id and its time. Returns how many that has changed."""
    statement = visits.update().where(visits.c.outcome != reason.value).values(outcome=reason.value, detail=detail)
    chosen = (tuple_(visits.c.page_id, visits.c.at).in_(chunk) for chunk in chunks(made, 400))
    return sum(db.execute(statement.where(condition)).rowcount for condition in chosen)


def of_page(db: Connection, page_id: int) -> list[PastVisit]:
    """A page's recent visits, newest first."""
    rows = db.execute(select(visits).where(visits.c.page_id == page_id).order_by(visits.c.at.desc()))
    return [PastVisit(*row[1:]) for row in rows]


def count_pages_visited(db: Connection, site_id: int, since: float) -> int:
    """How many of a site's pages in the results have been visited since then."""
    recently = select(visits.c.page_id).where(visits.c.page_id == pages.c.id, visits.c.at >= since).exists()
    own = (pages.c.site_id == site_id, pages.c.searchable, pages.c.role == Role.PAGE)
    return db.scalar(select(func.count()).where(*own, recently)) or 0
