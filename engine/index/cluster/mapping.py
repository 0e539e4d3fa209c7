"""The index's settings and mapping, and a page as a cluster's document."""

from collections.abc import Iterable
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from engine.config import Settings
from engine.field_specs import BUILT_IN_FIELDS, FieldSpec, FieldType
from engine.index.cluster.analysis import EXTRAS, analysis
from engine.index.document import IndexDocument
from engine.index.fields import page_field_encoding, registry
from engine.index.fields.sort_fields import BOOST_FIELDS
from engine.index.fields.text_fields import title_names
from engine.index.page_cache import StoredPage
from engine.index.snippet_chunks import TextChunk, cut
from engine.text.tokens import LONGEST_TOKEN, spaced
from engine.text.word_forms import other_spellings, tagged_stems
from engine.timestamps import iso

SUMMARY_LENGTH = 240
STORED = ["shown", "body"]
# Each long exact token of a page's title and body, once. Finding words that are spelt like a long one is costly, and a
# cluster does all the work again for each field.
LONG_WORDS, SHORTEST_LONG_WORD = "long_words", 7

_KEYWORDS = ("url", "url_host", "url_path", "content_type", *registry.KEYWORD_FIELDS)
_LONGS = ("content_length", *registry.NUMBER_FIELDS)
_FIELD_TYPES: dict[FieldType, dict[str, Any]] = {
    FieldType.KEYWORD: {"type": "keyword"},
    FieldType.TEXT: {"type": "text", "analyzer": "loose", "search_analyzer": "ask_match"},
    FieldType.NUMBER: {"type": "double"},
    FieldType.DATE: {"type": "date"},
    FieldType.URL: {"type": "keyword", "ignore_above": 8000},
}


def definition(settings: Settings) -> dict[str, Any]:
    properties: dict[str, Any] = {
        **{name: _text(name) for name in registry.TEXT_FIELDS},
        "extra": {"properties": {name: _copied_to(name) for name in registry.TEXT_FIELDS}},
        registry.NAME_FIELDS["title"]: _unordered("name"),
        LONG_WORDS: {"type": "text", "analyzer": "whitespace", "index_options": "docs", "norms": False},
        **{name: {"type": "keyword", "ignore_above": 8000} for name in _KEYWORDS},
        **{name: {"type": "long"} for name in _LONGS},
        **{name: {"type": "float"} for name in (*BOOST_FIELDS, "site_weight")},
        **{name: {"type": "date", "ignore_malformed": True} for name in ("last_crawled_at", "modified")},
        **field_properties(BUILT_IN_FIELDS.values()),
    }
    return {
        "settings": {"analysis": analysis()},
        "mappings": {
            "_meta": {"orbweave": {"alias": settings.index, "layout": registry.LAYOUT}},
            "dynamic": False,
            "properties": properties,
        },
    }


def field_properties(specs: Iterable[FieldSpec]) -> dict[str, Any]:
    """The mapping of some of the pages' own fields. The writer adds each before the first page that has it."""
    return {page_field_encoding.VALUES: {"properties": {spec.name: _FIELD_TYPES[spec.type] for spec in specs}}}


def _text(name: str) -> dict[str, Any]:
    subfields = {"exact": {"type": "text", "analyzer": "exact", "search_analyzer": "ask_exact"}}
    if registry.TEXT_FIELDS[name].many:
        subfields["name"] = _unordered("name")
    # tantivy leaves the same gap between the values of a field.
    return {
        "type": "text",
        "analyzer": "loose",
        "position_increment_gap": 1,
        "search_analyzer": "ask_match",
        "search_quote_analyzer": "ask_phrase",
        "fields": subfields,
    }


def _copied_to(name: str) -> dict[str, Any]:
    """The mapping of a field that only copies extra tokens into another, so that its stored text stays clean."""
    return {"type": "text", "index": False, "norms": False, "copy_to": name}


def _unordered(analyzer: str) -> dict[str, Any]:
    return {"type": "text", "analyzer": analyzer, "search_analyzer": f"ask_{analyzer}", "index_options": "freqs"}


def encode(document: IndexDocument) -> dict[str, Any]:
    url = urlsplit(document.url)
    texts = {field: field.read(document) for field in registry.TEXT_FIELDS.values()}
    extras = {field.name: _extra_tokens("\n".join(values), document.stemmed_in) for field, values in texts.items()}
    return {
        **{field.name: (values or [""]) if field.many else values[0] for field, values in texts.items()},
        "extra": {name: EXTRAS + tokens for name, tokens in extras.items() if tokens},
        registry.NAME_FIELDS["title"]: title_names(document.title),
        LONG_WORDS: _long_words(f"{document.title}\n{document.body}"),
        **registry.values(document),
        page_field_encoding.VALUES: {
            spec.name: _field_value(spec, values) for spec, values in document.field_values.items()
        },
        "url": document.url,
        "url_host": url.hostname,
        "url_path": url.path,
        "content_type": document.content_type,
        "content_length": document.size,
        "last_crawled_at": iso(document.crawled_at),
        "modified": iso(document.modified),
        "site_weight": document.site_weight,
        "summary": "" if document.nosnippet else (document.description or document.body)[:SUMMARY_LENGTH],
        "shown": registry.shown(document),
    }


def _long_words(text: str) -> str:
    distinct = dict.fromkeys(spaced(text).exact.split())
    return " ".join([word for word in distinct if SHORTEST_LONG_WORD <= len(word) <= LONGEST_TOKEN])


def _field_value(spec: FieldSpec, values: list[Any]) -> Any:
    if spec.type is FieldType.DATE:
        return iso(values[0])
    return values[0] if len(values) == 1 else values


def _extra_tokens(text: str, language: str | None) -> str:
    return f"{other_spellings(text, language)} {tagged_stems(text, language)}".strip()


def decode(source: dict[str, Any]) -> StoredPage:
    # A cluster leaves empty lists and objects out of a filtered source, and the defaults stand in for them.
    page = IndexDocument(**source["shown"], body=source["body"])
    return page, [TextChunk(start, partial(str, text)) for start, text in cut(page.body)]
