"""A page as an index holds it."""

from dataclasses import dataclass, field
from typing import Any

from engine.field_specs import FieldSpec
from engine.workers.pickling import by_position


@dataclass(slots=True)
class IndexDocument:
    id: int  # the page's id in the store
    url: str
    site_id: int
    site: str
    site_weight: float = 1.0
    category: str | None = None
    groups: tuple[str, ...] = ("public",)
    title: str = ""
    body: str = ""  # one block a line, without the lines that repeat across the site
    headings: list[str] = field(default_factory=list)
    emphasis: list[str] = field(default_factory=list)
    sections: list[tuple[int, str]] = field(default_factory=list)  # an offset in `body`, and its URL fragment
    outline: list[tuple[int, int, str]] = field(default_factory=list)  # each heading's offset in `body`, level, text
    side_text: str = ""  # menus, asides, hidden text and repeated lines; a snippet shows it only if it holds the match
    nosnippet_text: str = ""  # searched together with `side_text`, and never shown
    anchors: list[str] = field(default_factory=list)  # texts of incoming links, repeated as often as they count
    description: str = ""
    keywords: str = ""
    fields: dict[str, Any] = field(default_factory=dict)  # what a hit has in `fields`
    field_values: dict[FieldSpec, list[Any]] = field(default_factory=dict)  # the same, typed; dates are in seconds
    unreadable_fields: dict[str, str] = field(default_factory=dict)  # values that are not of their field's type
    language: str | None = None
    second_language: str | None = None  # of some paragraphs, where most of the text is English
    kind: str = "page"  # engine.document.Kind
    filetype: str = "html"
    content_type: str = "text/html"
    encoding: str | None = None
    size: int | None = None
    modified: float | None = None
    crawled_at: float | None = None
    embedded: bool = False  # only ever shown inside pages: found with filetype:, and not in ordinary results
    nosnippet: bool = False
    noarchive: bool = False
    original_id: int | None = None  # the page that this is a near-duplicate or an edition of; they show as one result
    duplicate_urls: list[str] = field(default_factory=list)  # where the site has exactly the same page
    version_names: list[str] = field(default_factory=list)  # all that a filter may call its version: v2, 2, latest
    factors: dict[str, float] = field(default_factory=dict)  # named multipliers, whose product is the page prior
    notes: list[str] = field(default_factory=list)  # why it is demoted, for --explain
    popularity: float = 0.0  # what sort=popular orders by

    __reduce__ = by_position

    @property
    def stemmed_in(self) -> str | None:
        """The language whose stems the page gets. Every page gets the English ones anyway."""
        return self.second_language or self.language
