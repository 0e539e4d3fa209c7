"""The fields of the index, the same on both backends."""

import re
import struct
from math import prod
from typing import Any
from urllib.parse import unquote, urlsplit

from xxhash import xxh32_intdigest

from engine.index.document import IndexDocument
from engine.text.tokens import camel_case_parts, numbered_parts
from engine.urls import url_key, without_scheme

# Raise this with any change to the fields or to how text becomes tokens. The next sync then builds a new index.
LAYOUT = 5

# Each holds loose tokens, and its `.exact` holds exact ones.
TEXT_FIELDS = (
    "body",
    "title",
    "headings",
    "emphasis",
    "anchor_text",
    "url_words",
    "meta_description",
    "meta_keywords",
)
LIST_FIELDS = ("headings", "emphasis", "anchor_text")
# Where the names of these text fields are held.
NAME_FIELDS = {"title": "title_names", **{field: f"{field}.name" for field in LIST_FIELDS}}

# These hold whole values. `result` is the id of the page's original, or its own: one value is one search result.
ID_FIELDS = ("id", "result")
LABEL_FIELDS = ("site", "category", "groups", "language", "kind", "filetype")
FILTER_FIELDS = ("url_id", "places", "languages", "flags")
ORDER_FIELDS = {"date": "date_order", "popular": "popularity_order"}

# Stands in an empty field. The two engines count empty fields differently in BM25, so none is left empty.
FILLER = "\ua66e"

# Equal scores are parted by this much, so that their order depends on the URL and not on who was indexed first.
TIE_BREAK = 1e-4

# Left out of `url_words`.
PAGE_EXTENSION = re.compile(r"(?:/index)?\.(?:html?|php|aspx?|jsp)$")

_SMALLEST_BOOST = 1e-9  # the pages of a site that weighs 0 come last, and still in order
_FOLDERS = 6
_TITLE_BREAK = re.compile(r"\s[-–—|·:»]+\s|[(（｜]|:\s")
_NUMBERING = re.compile(r"^(?:\w+ )?(?:\d+|[A-Z])(?:\.\d+)*\.\s+|^\d+(?:\.\d+)+\s+")


def texts(document: IndexDocument) -> dict[str, list[str]]:
    path = PAGE_EXTENSION.sub("", unquote(urlsplit(document.url).path))
    # A name stays one token, so that letter case makes no difference to a query. Its parts count as a heading.
    names = "\n".join([document.title, *document.headings, *document.emphasis])
    return {
        "body": [document.body],
        "title": [document.title],
        "headings": [*document.headings, *camel_case_parts(names), *numbered_parts(names)],
        "emphasis": document.emphasis,
        "anchor_text": document.anchors,
        "url_words": [path],
        "meta_description": [document.description],
        "meta_keywords": [document.keywords],
    }


def title_names(title: str) -> list[str]:
    """The title, and what it calls the page without a section number or the name of the site."""
    return list(dict.fromkeys([title, _NUMBERING.sub("", _TITLE_BREAK.split(title)[0])]))


def values(document: IndexDocument) -> dict[str, Any]:
    """What is filtered, counted and sorted by. Fields that have no value are left out."""
    host, _, path = without_scheme(document.url).partition("/")
    # The path alone, so that a site ranks the same on any host and port.
    tie = xxh32_intdigest(path.encode()) >> 16 << 8 | xxh32_intdigest(host.encode()) >> 24
    language = (document.language or "").lower()
    boost = max(document.site_weight * prod(document.factors.values()), _SMALLEST_BOOST)
    flags = {"embedded": document.embedded, "copy": document.original_id is not None}
    fields = {
        "id": document.id,
        "result": document.original_id or document.id,
        "site": document.site,
        "category": document.category,
        "groups": list(document.groups),
        "language": document.language,
        "kind": document.kind,
        "filetype": document.filetype,
        "url_id": url_id(document.url),
        "places": [document.site.lower(), *_places(host, path)],
        "languages": list({language, language.partition("-")[0]} - {""}),
        "flags": [flag for flag, holds in flags.items() if holds],
        "date": None if document.modified is None else int(document.modified),
        "date_order": min(max(int(document.modified or 0), 0), 2**36) << 24 | tie,
        "popularity_order": int.from_bytes(struct.pack(">f", max(document.popularity, 0.0))) << 24 | tie,
        "boost": boost * (1 + TIE_BREAK * tie / 2**24),
    }
    return {name: value for name, value in fields.items() if value is not None}


def url_id(url: str) -> str:
    """What pins know a page by: it outlasts the page's id, and is the same for http and https."""
    return str(url_key(url))


def _places(host: str, path: str) -> list[str]:
    """All that `site:` may say to mean this page: its host, the domains above that, and its folders."""
    labels = re.sub(r":\d+$", "", host).split(".")
    folders = unquote(path.partition("?")[0]).lower().split("/")[:_FOLDERS]
    return [
        *(".".join(labels[start:]) for start in range(len(labels))),
        *("/".join([host, *folders[:end]])[:500] for end in range(len(folders) + 1)),
    ]


# What a hit is shown with, besides its body.
SHOWN = (
    "id",
    "url",
    "site_id",
    "site",
    "site_weight",
    "category",
    "title",
    "sections",
    "description",
    "language",
    "kind",
    "filetype",
    "content_type",
    "encoding",
    "size",
    "modified",
    "nosnippet",
    "noarchive",
    "original_id",
    "factors",
    "notes",
)


def shown(document: IndexDocument) -> dict[str, Any]:
    return {name: getattr(document, name) for name in SHOWN}
