"""Tells a resource's format from its content type, its name and its first bytes."""

import codecs
import re
from functools import cached_property, lru_cache
from urllib.parse import unquote

from engine.document import Kind, Resource
from engine.extract.format_registry import BUILT_IN, HTML, LISTING, TEXT, by_label
from engine.extract.interface import Format
from engine.extract.magic_bytes import signed_format
from engine.extract.strings import squeeze, word_set

# What servers say when they don't know.
_VAGUE_TYPES = re.compile(r"|.*(octet-stream|download|unknown|binary)|application/(x-)?g?zip(-compressed)?")
_UNREAD_EXTENSIONS = word_set(
    "7z apk bz2 css deb dll dmg eot exe gz ico img iso jar js json map mjs msi otf rar rpm so swf tar tgz ttf war wasm",
    "whl woff woff2 xz zip zst",
)
_PROLOG = rb"(?:\xef\xbb\xbf|\s|<\?[^>]*>|<!--.*?-->)*+"
_STARTS_AS_HTML = re.compile(
    _PROLOG + rb"<(!doctype\s+html|html|head|body|title|table)[\s>]", re.IGNORECASE | re.DOTALL
)
_STARTS_AS_LISTING = re.compile(
    _PROLOG + rb"(<!DOCTYPE[^>]*>\s*)?<(\w+:)?(urlset|sitemapindex|rss|feed)[\s>]", re.DOTALL
)
_STARTS_AS_OTHER_XML = re.compile(_PROLOG + rb"(<!DOCTYPE[^>]*>\s*)?<(?!(\w+:)?RDF\s)\w", re.DOTALL)
_HAS_TAGS = re.compile(rb"<(a|p|div|h1|meta|script)[\s>]", re.IGNORECASE)
# `filename*` comes first: it may hold any character, and `filename` is often only an ASCII stand-in for it.
_OFFERED_NAMES = (
    re.compile(r"""filename\*\s*=\s*"?[\w-]*'[\w-]*'([^";]+)""", re.IGNORECASE),
    re.compile(r'filename\s*=\s*"?((?<=")[^"]+|[^";]+)', re.IGNORECASE),
)


class Labels:
    """What a URL and its headers say of a file: its name, extension and content type."""

    def __init__(self, url: str, content_type: str | None, disposition: str = "") -> None:
        self._url, self.content_type = url, _media_type(content_type or "")
        offered = (found[1] for pattern in _OFFERED_NAMES if (found := pattern.search(disposition)))
        self.offered_name = squeeze(unquote(next(offered, ""))) if disposition else ""

    @classmethod
    def of(cls, resource: Resource) -> "Labels":
        return cls(resource.url, resource.headers.get("content-type"), resource.headers.get("content-disposition", ""))

    @cached_property
    def name(self) -> str:
        path = re.sub(r"^\w+://[^/]*", "", re.split("[?#]", self._url)[0])
        return self.offered_name or squeeze(unquote(path.rpartition("/")[2]))

    @cached_property
    def extension(self) -> str:
        suffix = re.search(r"\.(xml\.gz|[a-z0-9]{1,8})$", self.name.lower())
        return suffix[1] if suffix else ""

    @property
    def format(self) -> Format | None:
        if self.content_type == "text/html":
            return HTML
        named = by_label().get(self.extension)
        # Windows calls every CSV file a workbook.
        if self.content_type == "application/vnd.ms-excel" and self.extension == "csv":
            return named
        # Servers call Markdown, and whatever else they don't know, plain text.
        if named and (self._vague or (self.content_type == "text/plain" and named.kind != Kind.PAGE)):
            return TEXT if named is LISTING and self.content_type == "text/plain" else named
        return by_label().get(self.content_type) or (None if named in BUILT_IN else named)

    @property
    def say_nothing(self) -> bool:
        """Whether the type is vague, and the extension is not one that is known to hold no text."""
        return self._vague and self.extension not in _UNREAD_EXTENSIONS

    @property
    def unread_kind(self) -> Kind:
        """The kind of a file whose format has no reader. Media keeps its kind, so that `filetype:image` finds it."""
        major = self.content_type.partition("/")[0]
        return Kind(major) if major in ("image", "audio", "video") else Kind.OTHER

    @property
    def _vague(self) -> bool:
        return bool(_VAGUE_TYPES.fullmatch(self.content_type))


@lru_cache(maxsize=100)
def _media_type(header: str) -> str:
    return squeeze(re.split("[;,\n]", header)[0]).lower()[:100]


def recognise(resource: Resource, labels: Labels) -> Format | None:
    """The resource's format, by its bytes and else by its labels. None if no reader knows it."""
    start, labelled = resource.body[:8192], labels.format
    if resource.sitemap or _STARTS_AS_LISTING.match(start):
        return LISTING
    if labelled and labelled not in BUILT_IN:
        return labelled
    # Text that is sent as text may well show HTML source.
    if not (labelled and labelled.content_types[0].startswith("text/")) and _STARTS_AS_HTML.match(start):
        return HTML
    if signed := _by_signature(resource.body, labels):
        return signed
    if labelled is LISTING and _STARTS_AS_OTHER_XML.match(start):
        return None
    binary = b"\0" in start and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if labelled or not labels.say_nothing or binary:
        return labelled
    return HTML if _HAS_TAGS.search(start) and not labels.content_type else TEXT


def _by_signature(body: bytes, labels: Labels) -> Format | None:
    signed = signed_format(body)
    if not signed or signed.kind == Kind.DOCUMENT:
        return signed
    # The signatures of media are short enough to be the first letters of a text.
    if labels.content_type.startswith("text/") and b"\0" not in body[:8192]:
        return None
    # Containers such as MP4 may hold audio or video, and the label tells which.
    return labels.format if labels.format and labels.format.kind in (Kind.AUDIO, Kind.VIDEO) else signed
