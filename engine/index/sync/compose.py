"""Putting a page together for the index, from its document, the links to it and its signals."""

import marshal
from collections.abc import Iterator
from dataclasses import dataclass, fields
from operator import attrgetter
from urllib.parse import unquote, urlsplit

from engine.document import Document, Kind
from engine.index.document import IndexDocument
from engine.model import Role
from engine.signals import prior
from engine.signals.changed_pages import Sites
from engine.signals.clicks.votes import approval
from engine.signals.freshness import freshness
from engine.signals.links import anchor_text
from engine.signals.spam import page_faults
from engine.signals.templates import repeated_lines
from engine.signals.templates.template_update import Reader, Reading
from engine.store.database import Connection
from engine.store.signals import link_graph, page_signals
from engine.store.signals.page_signals import Signals
from engine.urls import fingerprint

# A page that is fetched again and says the same is not written again.
_digested = attrgetter(*(field.name for field in fields(IndexDocument) if field.name != "crawled_at"))


@dataclass(frozen=True, slots=True)
class Composed:
    document: IndexDocument
    review_at: float | None
    digest: int


class Composer:
    def __init__(self, weights: prior.PriorWeights, now: float) -> None:
        self._weights, self._now = weights, now
        self._reader = Reader()

    def compose(self, db: Connection, rows: dict[int, Signals]) -> Iterator[Composed]:
        """The documents of those pages that are searchable."""
        readings = list(self._reader.read(db, list(rows)))
        aliases = link_graph.aliases(db, {one.page.id: one.page.key for one in readings})
        incoming = link_graph.incoming(db, set().union(*aliases.values()))
        crawled, site_of = page_signals.snapshot_times(db, aliases), Sites(db)
        for one in readings:
            row = rows[one.page.id]
            links = [link for alias in aliases[row.page_id] for link in incoming[alias]]
            if row.farm and self._weights.link_farm:
                links = []
            allowed = {
                site for site in {link[0] for link in links} if anchor_text.may_describe(site_of[site], one.site)
            }
            linked = anchor_text.gather((link for link in links if link[0] in allowed), sitewide=row.sitewide)
            document = _describe(one, linked, crawled.get(row.page_id, one.page.visited_at))
            fresh, review_at = freshness(one.document.modified, self._now)
            self._weigh(db, document, one, row, linked.inlinks, fresh)
            # Version 2 of the format is the last that doesn't depend on which equal strings are one object.
            yield Composed(document, review_at, fingerprint(marshal.dumps(_digested(document), 2)) or 1)

    def _weigh(
        self, db: Connection, document: IndexDocument, one: Reading, row: Signals, inlinks: int, fresh: float
    ) -> None:
        faults = page_faults.faults(
            one.document, one.content, one.repeated, lambda: link_graph.link_text(db, row.page_id)
        )
        if row.farm:
            faults["link_farm"] = "Link farm: many pages with little text are there to link to one page."
        faults = {name: reason for name, reason in faults.items() if getattr(self._weights, name)}
        document.factors = prior.factors(
            self._weights,
            size=len(document.body.encode()),
            inlinks=inlinks,
            authority=row.authority or 0,
            fresh=fresh,
            approval=approval(row.clicks),
            faults=faults if row.original_id is None else [*faults, "near_duplicate"],
        )
        document.notes = list(faults.values())
        document.original_id = row.original_id
        document.popularity = prior.popularity(row.clicks, inlinks)


def _describe(one: Reading, linked: anchor_text.Anchors, crawled_at: float | None) -> IndexDocument:
    page, site, document, content = one.page, one.site, one.document, one.content
    shown = document.kind in (Kind.IMAGE, Kind.AUDIO, Kind.VIDEO)
    name = _file_name(page.url)
    captions = list(dict.fromkeys(linked.texts)) if shown else []
    return IndexDocument(
        id=page.id,
        url=page.url,
        site_id=site.id,
        site=site.name,
        site_weight=site.options.weight,
        category=site.options.category,
        groups=site.groups,
        title=_title(document, name, linked),
        body="\n".join(filter(None, [content.body, *captions])),
        headings=content.headings,
        emphasis=repeated_lines.emphasis(document, content),
        sections=repeated_lines.sections(document, content),
        anchors=linked.texts,
        description=document.description,
        keywords=document.keywords,
        language=document.language,
        kind=document.kind.value,
        filetype=document.filetype,
        content_type=document.content_type,
        encoding=document.encoding,
        size=page.size,
        modified=page.modified,
        crawled_at=crawled_at,
        embedded=page.role == Role.EMBED,
        nosnippet=document.nosnippet,
        noarchive=document.noarchive,
    )


def _title(document: Document, name: str, linked: anchor_text.Anchors) -> str:
    if document.title not in ("", name):
        return document.title
    if linked.caption:
        return linked.caption
    # The name in a download's URL, as in /get?id=3, says less than the links to it.
    nameless = document.kind is not Kind.PAGE and "." not in name
    return linked.texts[0] if nameless and linked.texts else name


def _file_name(url: str) -> str:
    parts = urlsplit(url)
    return unquote(parts.path.rstrip("/").rpartition("/")[2]) or parts.netloc
