"""Builds a page's index document from its stored document, the links to it and its signals."""

import marshal
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from urllib.parse import unquote, urlsplit

from engine.document import Document, Kind
from engine.field_specs import FieldType
from engine.index.document import IndexDocument
from engine.index.fields.typed_values import FieldReader
from engine.model import Role
from engine.signals.changed_pages import SiteCache
from engine.signals.editions.results import ResultGroups
from engine.signals.links import anchor_text
from engine.signals.links.link_signal import inlink_level
from engine.signals.prior import PriorWeights, prior_of
from engine.signals.protocol import Evidence
from engine.signals.templates.page_loader import LoadedPage, PageLoader
from engine.store.crawl import page_aliases
from engine.store.database import Connection
from engine.store.signals import link_graph, page_signals
from engine.store.signals.editions import Edition
from engine.store.signals.page_signals import PageSignals
from engine.urls import fingerprint
from engine.version_names import spellings

_MOST_DUPLICATES = 1000  # of one page, whose folders find it

# The digest leaves out the time of the crawl, so that a page that is fetched again unchanged is not indexed again.
_digested = attrgetter(*(one.name for one in fields(IndexDocument) if one.name not in ("crawled_at", "field_values")))


@dataclass(frozen=True, slots=True)
class Composed:
    document: IndexDocument
    review_at: float | None  # when a factor of its prior expires
    digest: int
    new_fields: dict[str, FieldType]  # those that the catalog lacks, and has room for


class Composer:
    def __init__(self, weights: PriorWeights, now: float) -> None:
        self._weights, self._now = weights.model_dump(), now
        self._loader = PageLoader()

    def compose(self, db: Connection, rows: dict[int, PageSignals]) -> Iterator[Composed]:
        """The documents of those pages that are searchable."""
        loaded = list(self._loader.load(db, list(rows)))
        aliases = link_graph.aliases(db, {one.page.id: one.page.key for one in loaded})
        incoming = link_graph.incoming(db, set().union(*aliases.values()))
        crawled, sites = page_signals.snapshot_times(db, aliases), SiteCache(db)
        field_reader = FieldReader.of_store(db)
        groups, duplicates = ResultGroups(db, rows), page_aliases.duplicate_urls(db, aliases)
        for one in loaded:
            row = rows[one.page.id]
            if (original_id := groups.original_outside_family(row.page_id)) != row.original_id:
                row = replace(row, original_id=original_id)
            edition = groups.edition(row.page_id)
            links = [link for alias in aliases[row.page_id] for link in incoming[alias]]
            if row.farm and self._weights["link_farm"]:
                links = []
                _move_farm_words_to_side(db, one)
            allowed = {site for site in {link[0] for link in links} if anchor_text.may_describe(sites[site], one.site)}
            anchors = anchor_text.gather((link for link in links if link[0] in allowed), sitewide=row.sitewide)
            evidence = Evidence(
                one.page, one.site, one.document, one.text, row, anchors.inlinks, self._now, db, edition
            )
            prior = prior_of(evidence, self._weights)
            document = _describe(one, anchors, crawled.get(row.page_id, one.page.visited_at))
            document.factors, document.notes = prior.factors, prior.notes
            document.original_id, document.version_names = groups.shown_under(row.page_id), _version_names(edition)
            document.duplicate_urls = duplicates.get(row.page_id, [])[:_MOST_DUPLICATES]
            # Popularity is mainly clicks. Incoming links add less than the smallest vote, so they only break ties.
            document.popularity = round(row.clicks + inlink_level(anchors.inlinks) / 200, 4)
            own = field_reader.read(one.page, one.document, edition.version if edition else None)
            document.fields, document.field_values, document.unreadable_fields = own.shown, own.values, own.unreadable
            yield Composed(document, prior.expires, _digest(document), own.unlisted if field_reader.has_room else {})


def _version_names(edition: Edition | None) -> list[str]:
    names = filter(None, [edition.version, edition.folder]) if edition else ()
    return sorted({spelling for name in names for spelling in spellings(name)})


def _digest(document: IndexDocument) -> int:
    # Version 2 of the format is the last that doesn't depend on which equal strings are one object.
    return fingerprint(marshal.dumps((_digested(document), repr(document.field_values)), 2)) or 1


def _move_farm_words_to_side(db: Connection, one: LoadedPage) -> None:
    """Give a low weight to the lines of a link farm's page that hold its link words.

    Otherwise those words would be so common that BM25 gave an honest page almost nothing for them.
    """
    words = {word for word in link_graph.link_text(db, one.page.id).lower().split() if len(word.encode()) > 3}
    one.text.move_to_side({line for line in one.text.body.split("\n") if any(map(line.lower().__contains__, words))})


def _describe(one: LoadedPage, anchors: anchor_text.Anchors, crawled_at: float | None) -> IndexDocument:
    page, site, document, text = one.page, one.site, one.document, one.text
    is_media = document.kind in (Kind.IMAGE, Kind.AUDIO, Kind.VIDEO)
    captions = list(dict.fromkeys(anchors.texts)) if is_media else []
    return IndexDocument(
        id=page.id,
        url=page.url,
        site_id=site.id,
        site=site.name,
        site_weight=site.options.weight,
        category=site.options.category,
        groups=site.groups,
        title=_title(document, _file_name(page.url), anchors),
        body="\n".join(filter(None, [text.body, *captions])),
        headings=text.headings,
        emphasis=text.emphasis,
        sections=text.sections,
        outline=text.outline,
        side_text=text.side_text,
        nosnippet_text=text.nosnippet_text,
        anchors=anchors.texts,
        description=document.description,
        keywords=document.keywords,
        language=document.language,
        second_language=document.second_language,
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


def _title(document: Document, file_name: str, anchors: anchor_text.Anchors) -> str:
    if document.title not in ("", file_name):
        return document.title
    if anchors.caption:
        return anchors.caption
    # The name in a download's URL, as in /get?id=3, says less than the links to it.
    nameless = document.kind is not Kind.PAGE and "." not in file_name
    return anchors.texts[0] if nameless and anchors.texts else file_name


def _file_name(url: str) -> str:
    parts = urlsplit(url)
    return unquote(parts.path.rstrip("/").rpartition("/")[2]) or parts.netloc
