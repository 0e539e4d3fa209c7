"""Pins and boosts. They are read with each search, so a change needs no sync."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, bindparam, select

from engine.errors import BadInput
from engine.store.crawl import pages
from engine.store.crawl.page_aliases import shown_as
from engine.store.database import Connection, upsert
from engine.store.tables.pins import pins
from engine.text.folding import fold
from engine.urls import parse_url

MAX_BOOST = 1000
MAX_BYTES = 2500  # of a query and its URL: PostgreSQL's unique index holds no more

_FOR_QUERY = select(pins).where(pins.c.query == bindparam("query")).order_by(pins.c.id)


@dataclass(frozen=True, slots=True)
class Pin:
    id: int
    query: str
    url: str
    boost: float | None  # None puts the page first
    starts: float | None
    ends: float | None

    def active(self, now: float) -> bool:
        return (self.starts is None or self.starts <= now) and (self.ends is None or now < self.ends)


def every(db: Connection) -> list[Pin]:
    return [Pin(*row) for row in db.execute(select(pins).order_by(pins.c.query, pins.c.id))]


def active(db: Connection, query: str, now: float) -> tuple[Pin, ...]:
    """The pins that apply to a query now, oldest first."""
    found = (Pin(*row) for row in db.execute(_FOR_QUERY, {"query": query_key(query)}))
    return tuple(pin for pin in found if pin.active(now))


def find(db: Connection, query: str, url: str) -> list[Pin]:
    """The pins that `put` or `remove` would act on."""
    return [Pin(*row) for row in db.execute(select(pins).where(pins.c.query == query_key(query), _is_for(db, url)))]


def put(
    db: Connection, query: str, url: str, boost: float | None = None, starts: str | None = None, ends: str | None = None
) -> Pin:
    """Add or replace the pin of a page for a query. Dates are ISO 8601, in UTC, and a last day is included."""
    key, url = query_key(query), _page_url(db, url)
    if not key:
        raise BadInput("A pin needs a query.")
    if len((key + url).encode()) > MAX_BYTES:
        raise BadInput(f"A pin's query and URL can have at most {MAX_BYTES} bytes together.")
    if boost is not None and not 0 < boost <= MAX_BOOST:
        raise BadInput(f"Bad boost {boost}: it should be above 0 and at most {MAX_BOOST}.")
    first, last = _moment(starts), _moment(ends, whole_day=True)
    if first is not None and last is not None and first >= last:
        raise BadInput(f"A pin can't end ({ends}) before it starts ({starts}).")
    values = {"boost": boost, "starts": first, "ends": last}
    statement = upsert(db, pins).values(query=key, url=url, **values)
    db.execute(statement.on_conflict_do_update(index_elements=["query", "url"], set_=values))
    return Pin(*db.execute(select(pins).where(pins.c.query == key, pins.c.url == url)).one())


def remove(db: Connection, query: str, url: str | None = None) -> int:
    """Remove one page's pin for a query, or all of the query's. Says how many there were."""
    statement = pins.delete().where(pins.c.query == query_key(query))
    if url:
        statement = statement.where(_is_for(db, url))
    return db.execute(statement).rowcount


def erase(db: Connection, pin: Pin) -> None:
    db.execute(pins.delete().where(pins.c.id == pin.id))


def has_page(db: Connection, pin: Pin) -> bool:
    """Whether its URL is in the results. Until it is, the pin does nothing."""
    return any(page.searchable for page in pages.by_url(db, pin.url))


def _is_for(db: Connection, typed: str) -> ColumnElement[bool]:
    return pins.c.url.in_([parse_url(typed), _page_url(db, typed)])


def _page_url(db: Connection, typed: str) -> str:
    url = parse_url(typed)
    return shown_as(db, url) or url


def query_key(query: str) -> str:
    return " ".join(fold(query.encode(errors="replace").decode()).replace("\0", " ").split())


def _moment(text: str | None, *, whole_day: bool = False) -> float | None:
    if not text or not (text := text.strip()):
        return None
    try:
        moment = datetime.fromisoformat(text)
        moment += timedelta(days=whole_day and len(text) <= len("2026-01-31"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise BadInput(f"Bad date {text[:40]!r}: write it like 2026-01-31 or 2026-01-31T09:00+01:00.") from None
