"""What a report is about: which site, and since when."""

import re
import time
from datetime import datetime

from pydantic import TypeAdapter

from engine.errors import BadInput
from engine.model import Page
from engine.options import Seconds
from engine.store.crawl import sites
from engine.store.database import Connection
from engine.store.reports import report_queries

Row = tuple[str | int | None, ...]

DEFAULT_SINCE = "7d"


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
        """Every report's rows start with the site and the URL."""
        return self._names.get(page.site_id, ""), page.url, *cells


def parse_since(typed: str, now: float) -> float:
    """An ISO date or time, local unless it names its zone, or a span of time before now."""
    text = typed.strip()
    try:
        if re.fullmatch(r"[\d.]+\s*[a-zA-Z]", text):
            return now - float(TypeAdapter(Seconds).validate_python(text))
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        raise BadInput(
            f"Can't read {typed[:100]!r} as a time. Write a date like 2026-01-31, or a span like 12h, 7d or 4w."
        ) from None
