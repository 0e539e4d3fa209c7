"""Signals from the text of changed pages: their sites' templates, and what each page has of its own."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass

from engine.document import Document, Kind
from engine.model import Page, Site
from engine.signals.changed_pages import Sites
from engine.signals.templates import repeated_lines
from engine.store.crawl import pages, snapshots
from engine.store.database import Connection, Store, chunks
from engine.store.signals import page_signals, templates
from engine.store.signals.page_signals import Stage
from engine.urls import fingerprint

_REMEMBERED = 500  # templates


@dataclass(frozen=True, slots=True)
class Reading:
    """A searchable page, with its site's template taken out."""

    page: Page
    site: Site
    document: Document
    content: repeated_lines.Content
    repeated: Set[str]


class Reader:
    """Reads pages. It remembers templates, so it must not outlive a change to them."""

    def __init__(self) -> None:
        self._parts: dict[int, dict[int, tuple[int, list[str]]]] = {}
        self._repeated: dict[tuple[int, ...], frozenset[str]] = {}

    def read(self, db: Connection, page_ids: list[int]) -> Iterator[Reading]:
        site_of = Sites(db)
        searchable = [page for page in pages.by_ids(db, page_ids).values() if page.searchable]
        for chunk in chunks(searchable, 50):
            documents = snapshots.documents(db, [page.id for page in chunk])
            for page in chunk:
                if site := site_of[page.site_id]:
                    document = documents.get(page.id) or _by_name(page)
                    repeated = self._template(db, page, site) if document.kind == Kind.PAGE else frozenset()
                    yield Reading(page, site, document, repeated_lines.strip(document, repeated), repeated)

    def _template(self, db: Connection, page: Page, site: Site) -> frozenset[str]:
        if len(self._repeated) > _REMEMBERED:
            self._repeated.clear()
            self._parts = {site.id: self._parts[site.id]} if site.id in self._parts else {}
        if site.id not in self._parts:
            self._parts[site.id] = templates.of_site(db, site.id)
        known = self._parts[site.id]
        parts = [part for part in repeated_lines.parts(page.url, page.language, site.options.url) if part in known]
        if (key := (site.id, *parts)) not in self._repeated:
            self._repeated[key] = frozenset(line for part in parts for line in known[part][1])
        return self._repeated[key]


def _by_name(page: Page) -> Document:
    """The document of a file that was never read."""
    from engine.extract.extraction import guess

    kind, filetype = guess(page.url, page.content_type or "")
    return Document(kind, filetype, page.content_type or "application/octet-stream")


def learn_templates(store: Store) -> None:
    with store.read() as db:
        site_of = Sites(db)
        changed = [site for site_id in page_signals.changed_sites(db) if (site := site_of[site_id])]
    for site in changed:
        _learn_template(store, site)


def _learn_template(store: Store, site: Site) -> None:
    """Learn again those parts of a site whose sample has changed, and have their pages measured if the lines did."""
    members: dict[int, list[tuple[int, int]]] = defaultdict(list)
    learned = {}
    with store.read() as db:
        known = templates.of_site(db, site.id)
        # Keys are hashes, so the first pages of a part are a fair sample, and the same one after any crawl.
        for _, page_id, stamp, url, language in templates.members(db, site.id):
            for part in repeated_lines.parts(url, language, site.options.url):
                members[part].append((page_id, stamp))
        parts = {part for part, found in members.items() if len(found) >= repeated_lines.FEWEST_PAGES}
        for part in parts:
            sample = dict(members[part][: repeated_lines.sample_size(part)])
            stamp = fingerprint(repr(list(sample.values())))
            if part not in known or known[part][0] != stamp:
                learned[part] = stamp, repeated_lines.learn(list(snapshots.documents(db, sample).values()), part)
    dropped = known.keys() - parts
    moved = [part for part in (*learned, *dropped) if learned.get(part, (0, []))[1] != known.get(part, (0, []))[1]]
    with store.write() as db:
        templates.replace(db, site.id, learned, dropped)
        page_signals.assign(db, {page_id for part in moved for page_id, _ in members[part]}, stage=Stage.CHANGED)
