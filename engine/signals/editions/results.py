"""Groups pages into one search result: all editions of a page, and all near-duplicates of those editions."""

from collections.abc import Mapping

from engine.store.database import Connection
from engine.store.signals import editions, page_signals
from engine.store.signals.editions import Edition
from engine.store.signals.page_signals import PageSignals


class ResultGroups:
    """The editions and originals of one batch of pages."""

    def __init__(self, db: Connection, rows: Mapping[int, PageSignals]) -> None:
        self._editions = editions.by_ids(db, rows)
        leads = page_signals.by_ids(db, {edition.lead_id for edition in self._editions.values()})
        self._originals = {row.page_id: row.original_id for row in (*rows.values(), *leads.values()) if row.original_id}
        self._editions |= editions.by_ids(db, set(self._originals.values()))

    def edition(self, page_id: int) -> Edition | None:
        return self._editions.get(page_id)

    def shown_under(self, page_id: int) -> int | None:
        """The page that names this page's result, or None if that is the page itself."""
        lead = self._lead(page_id)
        result = self._lead(self._originals.get(lead, lead))
        return None if result == page_id else result

    def original_outside_family(self, page_id: int) -> int | None:
        """The page's original, unless that is only another version or translation of the same page."""
        original = self._originals.get(page_id)
        return original if original and self._lead(original) != self._lead(page_id) else None

    def _lead(self, page_id: int) -> int:
        return edition.lead_id if (edition := self._editions.get(page_id)) else page_id
