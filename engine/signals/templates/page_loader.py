"""Loads searchable pages from the store, with their text divided by their site's template."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.document import Document
from engine.model import Page, Site
from engine.signals.changed_pages import SiteCache
from engine.signals.templates import repeated_lines
from engine.signals.templates.packed_page import PackedPage
from engine.signals.templates.page_text import PageText
from engine.store.crawl import pages, snapshots
from engine.store.database import Connection, chunks
from engine.store.signals import templates
from engine.store.signals.templates import SiteTemplate

_CACHED_TEMPLATES = 500


@dataclass(frozen=True, slots=True)
class LoadedPage:
    page: Page
    site: Site
    document: Document
    text: PageText


class PageLoader:
    """Loads pages with their text split by template.

    It caches templates, so make a new one after they are relearned.
    """

    def __init__(self) -> None:
        self._templates: dict[int, dict[int, SiteTemplate]] = {}  # by site and part
        self._repeated: dict[tuple[int, ...], frozenset[str]] = {}  # by site and the parts that a page is in

    def load(self, db: Connection, page_ids: Sequence[int]) -> Iterator[LoadedPage]:
        """Load these pages, leaving out those that are not searchable."""
        return (LoadedPage(page, site, *packed.unpack()) for page, site, packed in self.load_packed(db, page_ids))

    def load_packed(self, db: Connection, page_ids: Sequence[int]) -> Iterator[tuple[Page, Site, PackedPage]]:
        sites = SiteCache(db)
        searchable = [page for page in pages.by_ids(db, page_ids).values() if page.searchable]
        for chunk in chunks(searchable, 200):
            blobs = dict(snapshots.packed_documents(db, [page.id for page in chunk]))
            for page in chunk:
                if site := sites[page.site_id]:
                    template = self._template(db, page, site)
                    yield page, site, PackedPage(page.url, page.content_type, blobs.get(page.id), *template)

    def _template(self, db: Connection, page: Page, site: Site) -> tuple[frozenset[str], dict[str, int]]:
        """The lines that repeat in the page's parts of its site, and the sitewide lines that it leaves out."""
        if len(self._repeated) > _CACHED_TEMPLATES:
            self._repeated.clear()
            self._templates = {site.id: self._templates[site.id]} if site.id in self._templates else {}
        if site.id not in self._templates:
            self._templates[site.id] = templates.of_site(db, site.id)
        known = self._templates[site.id]
        parts = [part for part in repeated_lines.parts(page.url, page.language, site.options.url) if part in known]
        if (key := (site.id, *parts)) not in self._repeated:
            self._repeated[key] = frozenset(line for part in parts for line in known[part].repeated)
        whole = known.get(repeated_lines.WHOLE_SITE)
        sitewide = whole.sitewide if whole and page.key not in whole.indexed_on else {}
        return self._repeated[key], sitewide
