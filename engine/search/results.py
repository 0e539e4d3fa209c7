"""The request and result types of a search. `search --json` and /api/search print `Results` unchanged."""

from dataclasses import dataclass, field
from typing import Any, Literal

Mode = Literal["auto", "words", "meaning"]
Span = tuple[int, int]  # start and end, in characters


@dataclass(frozen=True, slots=True)
class SearchRequest:
    query: str = ""
    groups: tuple[str, ...] | None = ("public",)  # whose pages may show; None is every page
    site: str | None = None
    category: str | None = None
    language: str | None = None
    filetype: str | None = None  # pdf, png, ... or a whole kind: page, document, image, audio, video
    filters: tuple[str, ...] = ()  # each is NAME:VALUE, with the value as it is and no quotes
    similar_to: int | None = None  # list this page and its copies, unfolded
    sort: str = "relevance"  # or date, popular, or a field: price rises and -price falls
    mode: Mode = "auto"  # whether pages are found by their words, by their meaning, or as suits the query
    limit: int = 10
    page: int = 1
    facets: bool = False  # also give facets and related words
    explain: bool = False
    autocorrect: bool = True  # search for the suggestion when nothing matches
    prefix: bool = False  # the last word may be half typed
    sections: int = 0  # how many matching sections to give for each hit
    favoured_sites: tuple[tuple[str, float], ...] = ()  # personal ranking: how much each is liked, from 0 to 1
    favoured_language: str | None = None
    languages: tuple[str, ...] = ()  # that the searcher reads, the best first; they choose among a page's translations


@dataclass(frozen=True, slots=True)
class Alternate:
    """The same page in another version or language."""

    url: str
    version: str | None  # None where a site keeps its current version in no folder, and gives it no name
    language: str | None


@dataclass(slots=True)
class Section:
    url: str  # with its fragment
    headings: list[str]  # that it stands under, the outermost first and its own last
    heading_highlights: list[Span]  # in the last of `headings`
    snippet: str
    highlights: list[Span]


@dataclass(slots=True)
class Hit:
    id: int
    url: str
    title: str
    snippet: str  # plain text
    highlights: list[Span]  # in `snippet`
    title_highlights: list[Span]
    section_url: str | None  # the section of the page that the snippet is from
    score: float
    relevance: float  # from 0 to 1
    site: str
    category: str | None
    language: str | None
    kind: str
    filetype: str
    content_type: str
    encoding: str | None
    size: int | None
    modified: str | None  # ISO 8601, UTC
    headings: list[str] = field(default_factory=list)  # that the snippet stands under, the outermost first
    sections: list[Section] = field(default_factory=list)  # only if the request asks for them
    fields: dict[str, Any] = field(default_factory=dict)
    archived: bool = True  # its snapshot may be shown
    similar: int = 0  # copies folded under it
    versions: list[Alternate] = field(default_factory=list)  # its other versions, the most current first
    translations: list[Alternate] = field(default_factory=list)
    pinned: bool = False
    explanation: dict[str, Any] | None = None


@dataclass(slots=True)
class FacetValue:
    value: str  # for a number it is a range, such as 10..<20, and for a date a year
    count: int


@dataclass(slots=True)
class Results:
    query: str
    total: int
    took_ms: float
    suggestion: str | None = None
    corrected: bool = False  # the hits are those of the suggestion
    all_words_only: bool = False  # the order has left out the pages that lack some of the words
    page: int = 1
    limit: int = 10
    hits: list[Hit] = field(default_factory=list)
    facets: dict[str, list[FacetValue]] = field(default_factory=dict)  # site, category, language, filetype, fields
    related: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # about parts of the query that were not taken as filters
