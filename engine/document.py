"""The input and output types of extraction. Worker processes import this, so it has no heavy imports."""

from dataclasses import dataclass, field
from enum import IntFlag, StrEnum
from typing import Any, NamedTuple

from engine.workers.pickling import by_position


class Kind(StrEnum):
    PAGE = "page"
    DOCUMENT = "document"
    IMAGE = "image"
    AUDIO = "audio"
    VIDEO = "video"
    LISTING = "listing"  # a sitemap or a feed: only its links count
    OTHER = "other"  # scripts, archives and whatever else no extractor reads


class LinkFlag(IntFlag):
    MAIN = 1  # stands in the main text, and not only in navigation or a footer
    NOFOLLOW = 2  # rel=nofollow, sponsored or ugc: passes no anchor text or authority
    EMBED = 4  # an image, audio or video shown in the page; its text is the alt text and caption
    FRAME = 8
    CANONICAL = 16
    REDIRECT = 32  # an HTTP redirect or a meta refresh
    FEED = 64  # leads to a feed
    SITEMAP = 128  # leads to a sitemap
    LISTED = 256  # an entry of a sitemap or a feed
    UNFOLLOWED = 512  # rel=nofollow, or on a nofollow page: recorded, and never a reason to fetch


class Link(NamedTuple):
    """All of a page's links to one URL."""

    url: str  # as engine.urls.resolve gives it
    text: str = ""  # the distinct anchor texts, one a line
    flags: int = 0  # LinkFlag bits
    modified: float | None = None  # a sitemap's lastmod, or the date of a feed's entry


@dataclass(slots=True)
class Resource:
    """A response to extract."""

    url: str
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)  # lower-case names; repeated headers one a line
    size: int | None = None  # of the whole file, where `body` is only its beginning
    tail: bytes = b""  # the end of such a file, where some formats keep their tags
    sitemap: bool = False  # it was announced as a sitemap, whatever its type says
    keep: str | None = None  # the site's CSS selectors
    drop: str | None = None
    ignore: tuple[str, ...] = ()  # the directives that the operator overrides: noindex, nofollow

    __reduce__ = by_position


@dataclass(slots=True)
class Document:
    """The text, metadata and links extracted from a resource.

    The store keeps it as JSON, without links and thumbnail.
    """

    kind: Kind = Kind.PAGE
    filetype: str = "html"  # html, pdf, docx, png, ...
    content_type: str = "text/html"
    encoding: str | None = None
    title: str = ""
    text: str = ""  # the main text, one block a line
    headings: list[str] = field(default_factory=list)
    legends: list[str] = field(default_factory=list)  # the headings of forms in the main text
    emphasis: list[str] = field(default_factory=list)
    sections: list[tuple[int, str]] = field(default_factory=list)  # a line number of `text`, and its URL fragment
    outline: list[tuple[int, int, str]] = field(default_factory=list)  # each heading's line number, level and text
    # The next three hold the rest of the page, one block a line. They are searched at a low weight.
    side_text: str = ""  # menus, headers, footers, asides and whatever else stands around the main text
    hidden_text: str = ""  # what the page's markup or style hides
    nosnippet_text: str = ""  # what the page marks with data-nosnippet, so that no snippet may show it
    description: str = ""
    keywords: str = ""
    language: str | None = None  # en, ja, zh-Hans, zh-Hant, ...
    second_language: str | None = None  # of some paragraphs, where most of the text is English
    modified: float | None = None  # the date that the content itself gives
    canonical: str | None = None
    translations: dict[str, str] = field(default_factory=dict)  # the URL of each `hreflang` link, by its language
    refresh: str | None = None  # where a meta refresh sends the reader in place of this page
    noindex: bool = False
    unavailable_after: float | None = None  # from this time on, the page asks to be treated as noindex
    noarchive: bool = False
    nosnippet: bool = False
    not_found: bool = False  # says that the page is missing, whatever its status
    needs_browser: bool = False  # an empty shell that scripts fill
    adds_text_later: bool = False  # has a text of its own, and scripts add more on a click or on scrolling
    sign_in_form: bool = False  # holds a form that asks for an existing password
    problem: str | None = None  # why it could not be read, and what to do about it
    omissions: list[str] = field(default_factory=list)  # sentences that say which parts were not read, for `why`
    scanned_pages: list[int] = field(default_factory=list)  # the numbers of a PDF's pages that still wait for OCR
    html_problems: list[str] = field(default_factory=list)  # faults of markup, for the site's report
    fields: dict[str, Any] = field(default_factory=dict)  # further JSON values, by name
    final: bool = False  # the user's spider or pipelines made it, so extraction must not replace it
    # These two are not in the stored JSON, and must stay last.
    thumbnail: bytes | None = None  # a small WebP of an image
    links: list[Link] = field(default_factory=list)

    __reduce__ = by_position
