"""What was searched for, and which results were opened."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlalchemy import func, literal, select

from engine.store.database import Connection
from engine.store.tables.crawl import pages
from engine.store.tables.feedback import clicks, searches

QUICK_RETURN_SECONDS = 15


class LoggedSearch(NamedTuple):
    query: str
    total: int
    at: float


class Click(NamedTuple):
    page_id: int
    query: str
    position: int
    client: str
    at: float


class Return(NamedTuple):
    """A searcher is back at the results."""

    page_id: int
    client: str
    at: float


Event = LoggedSearch | Click | Return
QueryKind = Literal["top", "no_hits", "no_clicks"]


@dataclass(frozen=True, slots=True)
class QueryCount:
    query: str
    searches: int
    hits: int  # the most that any of those searches had
    clicks: int


def record(db: Connection, events: Sequence[Event]) -> None:
    if rows := [event._asdict() for event in events if isinstance(event, LoggedSearch)]:
        db.execute(searches.insert(), rows)
    for event in events:
        if isinstance(event, Click):
            # The page may have been erased since.
            row = select(*map(literal, event)).where(pages.c.id == event.page_id)
            db.execute(clicks.insert().from_select(Click._fields, row))
        elif isinstance(event, Return):
            own = clicks.update().filter_by(page_id=event.page_id, client=event.client)
            db.execute(own.where(clicks.c.at >= event.at - QUICK_RETURN_SECONDS).values(quick_return=True))


def forget(db: Connection, before: float) -> None:
    db.execute(searches.delete().where(searches.c.at < before))
    db.execute(clicks.delete().where(clicks.c.at < before))


def click_tally(db: Connection) -> list[float]:
    """A value that changes whenever a click is added, forgotten or found to be a quick return."""
    tally = select(func.count(), func.count().filter(clicks.c.quick_return), func.coalesce(func.max(clicks.c.at), 0))
    return list(db.execute(tally).one())


def queries(db: Connection, since: float, which: QueryKind, limit: int) -> list[QueryCount]:
    """The most frequent queries of a kind."""
    asked = (
        select(searches.c.query, func.count().label("searches"), func.max(searches.c.total).label("hits"))
        .where(searches.c.at >= since)
        .group_by(searches.c.query)
        .subquery()
    )
    opened = (
        select(clicks.c.query, func.count().label("clicks")).where(clicks.c.at >= since).group_by(clicks.c.query)
    ).subquery()
    statement = select(asked, func.coalesce(opened.c.clicks, 0)).outerjoin(opened, opened.c.query == asked.c.query)
    if which == "no_hits":
        statement = statement.where(asked.c.hits == 0)
    elif which == "no_clicks":
        statement = statement.where(asked.c.hits > 0, opened.c.clicks.is_(None))
    return [
        QueryCount(*row) for row in db.execute(statement.order_by(asked.c.searches.desc(), asked.c.query).limit(limit))
    ]
