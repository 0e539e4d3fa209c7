"""What a report is about: which site, and since when."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product

from pydantic import TypeAdapter

from engine.errors import BadInput
from engine.model import Page
from engine.options import Seconds
from engine.store.crawl import sites
from engine.store.database import Connection
from engine.store.reports import report_queries

Row = tuple[str | int | None, ...]

DEFAULT_SINCE = "7d"
_SHOWN_DAYS = ("%d %b %Y", "%d %B %Y", "%Y年%m月%d日")


class ReportScope:
    def __init__(self, db: Connection, site: str | None, since: str | None, quick: bool) -> None:
        self.db = db
        self.site_id = sites.named(db, site).id if site else None
        self.since = parse_since(since or DEFAULT_SINCE, time.time())
        self.quick = quick  # a report may stop early, and then says so in `note`
        self.note: str | None = None
        self._names = report_queries.site_names(db)

    def covers(self, page: Page) -> bool:
        return self.site_id in (None, page.site_id)

    def row(self, page: Page, *cells: str | int | None) -> Row:
        """A report's row for a page: its site's name, its URL, and then the cells."""
        return self._names.get(page.site_id, ""), page.url, *cells


def parse_since(typed: str, now: float) -> float:
    """A span of time before now, a date as the console shows it, or an ISO time, which is local without a zone."""
    text = " ".join(typed.split())
    if span := re.fullmatch(r"([\d.]+ ?[^\W\d]+?)(?: ago|前)?", text):
        with suppress(ValueError):
            return now - float(TypeAdapter(Seconds).validate_python(span[1]))
    for day, time_of_day in product(_SHOWN_DAYS, ("", " %H:%M", " %H:%M UTC")):
        with suppress(ValueError):
            return datetime.strptime(text, day + time_of_day).replace(tzinfo=UTC).timestamp()
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(text).timestamp()
    raise BadInput(f"Can't read {typed[:100]!r} as a time. Write a date like 2026-01-31, or a span like 12h or 7 days.")
