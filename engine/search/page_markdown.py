"""A stored page, or one section of it, as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.crawl.item_edits import resource_of
from engine.document import Document, Resource
from engine.errors import NotFound
from engine.extract.markdown.blocks import Block, BlockRole, section, to_markdown
from engine.index.fields.typed_values import FieldReader
from engine.model import Page, Reason, Site
from engine.search.snippets import in_reading_order
from engine.search.visibility import Groups, may_see
from engine.signals.templates.page_loader import PageLoader
from engine.signals.templates.title_suffixes import without_suffix
from engine.store.crawl import held_visits, pages, sites, snapshots
from engine.store.crawl.held_visits import Change
from engine.store.crawl.snapshots import Snapshot
from engine.store.database import Connection, Store
from engine.store.signals import editions, templates
from engine.urls import parse_url

_MOST_HOPS = 10


@dataclass(slots=True)
class PageMarkdown:
    url: str  # with its fragment, where this is one section
    title: str
    markdown: str
    fields: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class StoredPage:
    site: Site
    page: Page
    document: Document
    blocks: Sequence[Block]
    title: str  # as results show it, without the site's suffix

    def url_of(self, fragment: str | None) -> str:
        """The URL of a section of a page. A hash route already has a `#`, so it gets no fragment."""
        return f"{self.page.url}#{fragment}" if fragment and "#" not in self.page.url else self.page.url


def read_page(store: Store, url: str, groups: Groups) -> PageMarkdown:
    stored, fragment = find_page(store, url, groups)
    blocks = section_of(stored, fragment)
    with store.read() as db:
        edition = editions.by_ids(db, [stored.page.id]).get(stored.page.id)
        fields = FieldReader.of_store(db).read(stored.page, stored.document, edition.version if edition else None).shown
    return PageMarkdown(stored.url_of(fragment), stored.title, to_markdown(blocks), fields)


def find_page(store: Store, typed_url: str, groups: Groups) -> tuple[StoredPage, str]:
    """The page at a URL, and the URL's fragment. A page that these groups may not see is treated as never crawled."""
    url = parse_url(typed_url)
    with store.read() as db:
        if not (found := _visible_page(db, url, groups)):
            raise NotFound(f"There is no stored page at {url}.")
        if groups is not None and is_refused(db, found[1]):
            raise NotFound(f"There is no copy of {url} to show while its site answers 403.")
        if not (stored := load_page(db, *found)):
            raise NotFound(f"There is no copy of {url} to show. It says noarchive or nosnippet, or it was not read.")
    return stored, "" if "#" in url else typed_url.strip().partition("#")[2]


def section_of(stored: StoredPage, fragment: str) -> Sequence[Block]:
    """The section that a fragment names.

    With no fragment, or one that means the top of the page, it is the whole page.
    """
    if fragment and (blocks := section(stored.blocks, fragment)):
        return blocks
    if fragment.lower() in ("", "top", "/", "!") or fragment.startswith(":~:"):
        return stored.blocks
    raise NotFound(f"{stored.page.url} has no section {fragment[:200]!r}. Leave that out to read the whole page.")


def may_show(document: Document) -> bool:
    """Whether the page's robots directives allow a stored copy to be shown. Forbidding snippets forbids that too."""
    return not (document.noarchive or document.nosnippet)


def is_refused(db: Connection, page: Page) -> bool:
    """Whether the removal guard holds a 403 for the page. It may have become private, so its copy is not given out."""
    hold = held_visits.of_page(db, page.id)
    return hold is not None and hold.change is Change.FORBIDDEN


def load_page(db: Connection, site: Site, page: Page) -> StoredPage | None:
    """Load a stored page, or None if there is no copy that may be shown. The caller must check who may see the page."""
    snapshot = snapshots.get(db, page.id)
    if not snapshot or not may_show(snapshot.document):
        return None
    blocks = _blocks(site, page, snapshot)
    if loaded := next(PageLoader().load(db, [page.id]), None):
        blocks = _without_template(blocks, _lines(snapshot.document.text) - _lines(loaded.text.body))
    title = without_suffix(snapshot.document.title, templates.suffixes(db, [site.id]).get(site.id, ()))
    return StoredPage(site, page, snapshot.document, blocks, in_reading_order(title) or page.url)


def is_item_text(url: str, snapshot: Snapshot) -> bool:
    """Whether a snapshot is the plain page made from an item's text, to which `keep` and `drop` don't apply."""
    return snapshot.document.final and snapshot.body == resource_of(url, snapshot.document).body


def _visible_page(db: Connection, url: str, groups: Groups) -> tuple[Site, Page] | None:
    """The site and page at a URL, if these groups may see it. Redirects and exact duplicates are followed."""
    met = sorted(pages.by_url(db, url), key=lambda page: not page.searchable)
    for _ in range(_MOST_HOPS):
        visible = [
            (site, page) for page in met if (site := sites.get(db, page.site_id)) and may_see(groups, site.groups)
        ]
        if found := next(((site, page) for site, page in visible if page.searchable), None):
            return found
        aliases = (page for _, page in visible if page.reason in (Reason.REDIRECTED, Reason.DUPLICATE))
        met = list(pages.by_ids(db, [page.target_id for page in aliases if page.target_id]).values())
    return None


def _blocks(site: Site, page: Page, snapshot: Snapshot) -> list[Block]:
    from engine.extract.markdown.page_blocks import page_blocks, text_blocks

    document, options = snapshot.document, site.options
    if is_item_text(page.url, snapshot):
        return text_blocks(document)
    resource = Resource(page.url, snapshot.body, snapshot.headers, keep=options.keep, drop=options.drop)
    blocks = page_blocks(resource, document)
    # Other options may now let in text that the user's pipelines never saw, and so could not redact.
    return text_blocks(document) if document.final and _says_more(blocks, document) else blocks


def _says_more(blocks: list[Block], document: Document) -> bool:
    stored = without_spaces(document.text)
    return any(without_spaces(block.text) not in stored for block in blocks)


def _without_template(blocks: list[Block], template: set[str]) -> list[Block]:
    """Leave out the site's repeated lines above and below the text. Between its paragraphs they are part of it."""
    own = [
        at
        for at, block in enumerate(blocks)
        if block.role in (BlockRole.CODE, BlockRole.ROW) or not _lines(block.text) <= template
    ]
    if not (own and template):
        return blocks
    start = own[0] - (own[0] > 0 and blocks[own[0] - 1].role is BlockRole.HEADING)
    return blocks[start : own[-1] + 1]


def _lines(text: str) -> set[str]:
    return set(filter(None, map(without_spaces, text.split("\n"))))


def without_spaces(text: str) -> str:
    """Extraction and Markdown space a text differently, so texts are compared in this form."""
    return "".join(text.split())
