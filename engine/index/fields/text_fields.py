"""The text fields, with their default weights."""

import re
from urllib.parse import unquote, urlsplit

from engine.index.document import IndexDocument
from engine.index.fields.kinds import TextField
from engine.text.tokens import camel_case_parts, numbered_parts

# Left out of `url_words`.
PAGE_EXTENSION = re.compile(r"(?:/index)?\.(?:html?|php|aspx?|jsp)$")

_OPENING_BYTES = 360
_TITLE_BREAK = re.compile(r"\s[-–—|·:»]+\s|[(（｜]|:\s")
_NUMBERING = re.compile(r"^(?:\w+ )?(?:\d+|[A-Z])(?:\.\d+)*\.\s+|^\d+(?:\.\d+)+\s+")


def title_names(title: str) -> list[str]:
    """The title, and what it calls the page without a section number or the name of the site."""
    return list(dict.fromkeys([title, _NUMBERING.sub("", _TITLE_BREAK.split(title)[0])]))


def _headings(page: IndexDocument) -> list[str]:
    # A name stays one token, so that letter case makes no difference to a query. Its parts count as a heading.
    names = "\n".join([page.title, *page.headings, *page.emphasis])
    return [*page.headings, *camel_case_parts(names), *numbered_parts(names)]


def _url_words(page: IndexDocument) -> list[str]:
    return [PAGE_EXTENSION.sub("", unquote(urlsplit(page.url).path))]


def _opening(page: IndexDocument) -> list[str]:
    """The title and the start of the text. These usually say what a page is about, and don't grow with its length."""
    start = page.body[:_OPENING_BYTES].encode(errors="replace")[:_OPENING_BYTES].decode(errors="ignore")
    return [f"{page.title}\n{start}"]


FIELDS = (
    TextField(
        "body",
        lambda page: [page.body],
        {"loose": 1, "exact": 1, "together": 0.4, "near": 0.5, "phrase": 0.3},
        question_weights={"loose": 1, "exact": 0.2, "near": 0.2, "phrase": 1},
    ),
    TextField(
        "title",
        lambda page: [page.title],
        {"loose": 0.15, "exact": 0.35, "together": 0.3, "phrase": 1, "name": 4},
        question_weights={"loose": 0.35, "phrase": 1, "name": 4},
    ),
    TextField("opening", _opening, {}, question_weights={"loose": 0.35, "exact": 0.2}),
    TextField(
        "headings",
        _headings,
        {"loose": 0.05, "exact": 0.2},
        question_weights={"loose": 0.1, "phrase": 1, "name": 4},
        many=True,
    ),
    TextField(
        "emphasis",
        lambda page: page.emphasis,
        {"loose": 0.35, "exact": 0.35, "together": 0.1, "near": 0.3},
        question_weights={"phrase": 0.5},
        many=True,
    ),
    TextField(
        "anchor_text",
        lambda page: page.anchors,
        {"loose": 0.2, "exact": 0.3, "together": 0.6, "phrase": 0.5, "name": 2.5},
        question_weights={"loose": 0.1, "phrase": 0.5, "name": 2.5},
        many=True,
    ),
    TextField(
        "url_words", _url_words, {"loose": 0.05, "exact": 0.2, "together": 0.3}, question_weights={"loose": 0.05}
    ),
    TextField("meta_description", lambda page: [page.description], {"loose": 0.1}),
    TextField("meta_keywords", lambda page: [page.keywords], {"loose": 0.1}),
    TextField(
        "side_text",
        lambda page: [f"{page.side_text}\n{page.nosnippet_text}"],
        {"loose": 0.05, "exact": 0.05, "phrase": 0.05},
    ),
)
