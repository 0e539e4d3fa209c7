"""Compares a site's held visits with the text that they would replace, to find the notices among them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from engine.crawl import notices
from engine.crawl.notices import Replacement, Template
from engine.document import Document
from engine.model import Fetched, Page, Reason, Site
from engine.options import DAY
from engine.store.crawl import held_visits, page_samples, snapshots
from engine.store.crawl.held_visits import Hold
from engine.store.database import Connection, chunks

_TEMPLATE_SAMPLE = 12  # pages
_STORED_SAMPLE = 50  # pages
_LATELY = 3 * DAY
_LEAST_LOSS = 0.5
_LEAST_LOSS_BEHIND_LOGIN = 0.25  # what a site shows to strangers may be a good part of each page
_LARGEST_NEW_NOTICE = 2**18  # bytes


class Comparison(NamedTuple):
    at: float  # the time of the visit that was compared
    replacement: Replacement | None
    like_missing_page: bool  # the site gives the same for a URL that can't exist


class HeldReplacements:
    """Compares held visits with their pages' stored text. It lives for one run, and reads each visit once."""

    def __init__(self, site: Site) -> None:
        self._site_id = site.id
        self._least_loss = _LEAST_LOSS_BEHIND_LOGIN if site.options.has_credentials else _LEAST_LOSS
        self._compared: dict[int, Comparison] = {}

    def compare(self, db: Connection, holds: Sequence[Hold]) -> dict[int, Replacement]:
        """By page id, what has replaced the page's own text. Ordinary edits are left out."""
        known = self._compared
        self._compared = {
            hold.page_id: earlier for hold in holds if (earlier := known.get(hold.page_id)) and earlier.at == hold.at
        }
        if new := [hold.page_id for hold in holds if hold.page_id not in self._compared]:
            # After a redesign the stored pages have the old menus or the new ones, so the held pages are sampled as
            # well.
            samples = (page_samples.searchable(db, self._site_id, _TEMPLATE_SAMPLE), new[:_TEMPLATE_SAMPLE])
            template = Template.learn(*(snapshots.documents(db, sample).values() for sample in samples))
            for chunk in chunks(new, 100):
                self._read(db, chunk, template)
        return {page_id: one.replacement for page_id, one in self._compared.items() if one.replacement}

    def is_like_missing_page(self, page_id: int) -> bool:
        return page_id in self._compared and self._compared[page_id].like_missing_page

    def is_short_replacement(self, page_id: int) -> bool:
        replacement = self._compared[page_id].replacement if page_id in self._compared else None
        return replacement is not None and replacement.is_short

    def repeat_stored_notices(self, db: Connection, holds: Sequence[Hold]) -> list[Hold]:
        """The holds whose new text is already stored for another page, which has exact duplicates or has changed
        recently.
        """
        if not holds:
            return []
        others = page_samples.copied_or_changed(db, self._site_id, holds[0].at - _LATELY, _STORED_SAMPLE)
        stored = snapshots.documents(db, [page.id for page in others])
        given = {notices.wording(page.url, stored[page.id]): page.id for page in others if page.id in stored}
        return [hold for hold in holds if given.get(hold.sameness or 0, hold.page_id) != hold.page_id]

    def new_pages_like(self, db: Connection, found: Iterable[Replacement], since: float) -> list[Page]:
        """The pages that a crawl has added, and that only say what these notices say."""
        added = page_samples.added_since(db, self._site_id, since, (Reason.INDEXED, Reason.DUPLICATE))
        small = {page.id: page for page in added if (page.size or 0) <= _LARGEST_NEW_NOTICE}
        everything = {-number: one for number, one in enumerate(found, 1)}
        for chunk in chunks(small, 100):
            for page_id, document in snapshots.documents(db, chunk).items():
                names_only = Document(title=document.title)
                one = notices.replacement(small[page_id].url, names_only, document, Template(), self._least_loss)
                if one and one.is_short:
                    everything[page_id] = one
        return [small[page_id] for page_id in notices.find_alike(everything) if page_id in small]

    def _read(self, db: Connection, page_ids: Sequence[int], template: Template) -> None:
        stored = snapshots.documents(db, page_ids)
        for visit in held_visits.visits(db, page_ids):
            if isinstance(visit.outcome, Fetched) and (old := stored.get(visit.page.id)):
                new = visit.outcome.document
                found = notices.replacement(visit.page.url, old, new, template, self._least_loss)
                self._compared[visit.page.id] = Comparison(visit.at, found, new.not_found)
