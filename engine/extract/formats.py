"""Chooses the extractor for a resource, and finishes the document that it returns."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from urllib.parse import unquote

from engine.document import Document, Kind, Resource
from engine.extract.directives import obey_headers
from engine.extract.language import detect_language
from engine.extract.strings import squeeze

ENTRY_POINT_GROUP = "orbweave.formats"
MAX_TEXT_LENGTH = 10_000_000
MAX_TITLE_LENGTH = 300
MAX_META_LENGTH = 2000


class Unreadable(Exception):
    """An extractor raises this with a sentence for the operator: what is wrong, and what to do."""


@dataclass(frozen=True, slots=True)
class Format:
    """Another package adds a format by naming one of these in the entry point group."""

    filetype: str
    kind: Kind
    reader: str  # "module:function", from Resource to Document; imported when first needed
    content_types: tuple[str, ...]  # the usual one first
    extensions: tuple[str, ...] = ()  # besides the filetype


def _file(filetype: str, reader: str, content_types: str, extensions: str = "") -> Format:
    kind = {"image": Kind.IMAGE, "audio": Kind.AUDIO, "video": Kind.VIDEO}.get(content_types[:5], Kind.DOCUMENT)
    reader = f"engine.extract.files.{reader}"
    return Format(filetype, kind, reader, tuple(content_types.split()), tuple(extensions.split()))


_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN = "application/vnd.oasis.opendocument"
_XML_TYPES = ("application/xml", "text/xml", "application/rss+xml", "application/atom+xml", "application/rdf+xml")

HTML = Format(
    "html", Kind.PAGE, "engine.extract.html.page:read", ("text/html", "application/xhtml+xml"), ("htm", "xhtml")
)
LISTING = Format("xml", Kind.LISTING, "engine.extract.listing:read", _XML_TYPES, ("rss", "atom", "xml.gz"))
TEXT = _file("txt", "plain:read_text", "text/plain", "text rst")
BUILT_IN = (
    HTML,
    LISTING,
    TEXT,
    _file("md", "plain:read_markdown", "text/markdown text/x-markdown", "markdown"),
    _file("csv", "plain:read_text", "text/csv text/tab-separated-values", "tsv"),
    _file("pdf", "pdf:read", "application/pdf application/x-pdf"),
    _file("docx", "office:read_word", f"{_OFFICE}.wordprocessingml.document", "docm dotx"),
    _file("pptx", "office:read_slides", f"{_OFFICE}.presentationml.presentation", "pptm ppsx"),
    _file("xlsx", "office:read_workbook", f"{_OFFICE}.spreadsheetml.sheet", "xlsm"),
    _file("doc", "old_office:read_word", "application/msword"),
    _file("xls", "old_office:read_workbook", "application/vnd.ms-excel"),
    _file("ppt", "old_office:read_slides", "application/vnd.ms-powerpoint", "pps"),
    _file("odt", "opendocument:read", f"{_OPEN}.text"),
    _file("ods", "opendocument:read", f"{_OPEN}.spreadsheet"),
    _file("odp", "opendocument:read", f"{_OPEN}.presentation"),
    _file("odg", "opendocument:read", f"{_OPEN}.graphics"),
    _file("rtf", "rtf:read", "application/rtf text/rtf"),
    _file("epub", "epub:read", "application/epub+zip"),
    _file("jpg", "image:read", "image/jpeg", "jpeg"),
    _file("png", "image:read", "image/png image/apng"),
    _file("gif", "image:read", "image/gif"),
    _file("webp", "image:read", "image/webp"),
    _file("avif", "image:read", "image/avif"),
    _file("bmp", "image:read", "image/bmp"),
    _file("tiff", "image:read", "image/tiff", "tif"),
    _file("svg", "image:read_svg", "image/svg+xml"),
    _file("mp3", "recording:read", "audio/mpeg audio/mp3"),
    _file("m4a", "recording:read", "audio/mp4 audio/x-m4a", "m4b"),
    _file("ogg", "recording:read", "audio/ogg application/ogg", "oga opus"),
    _file("flac", "recording:read", "audio/flac audio/x-flac"),
    _file("wav", "recording:read", "audio/wav audio/x-wav"),
    _file("mp4", "recording:read", "video/mp4 video/x-m4v", "m4v"),
    _file("mov", "recording:read", "video/quicktime"),
    _file("webm", "recording:read", "video/webm"),
    _file("mkv", "recording:read", "video/x-matroska"),
)

# What servers say when they don't know.
_VAGUE_TYPES = re.compile(r"|.*(octet-stream|download|unknown|binary)|application/(x-)?g?zip(-compressed)?")
_PROLOG = rb"(?:\xef\xbb\xbf|\s|<\?[^>]*>|<!--.*?-->)*+"
_STARTS_AS_HTML = re.compile(_PROLOG + rb"<(!doctype\s+html|html|head|body|title|h1)[\s>]", re.IGNORECASE | re.DOTALL)
_STARTS_AS_LISTING = re.compile(
    _PROLOG + rb"(<!DOCTYPE[^>]*>\s*)?<(\w+:)?(urlset|sitemapindex|rss|feed)[\s>]", re.DOTALL
)
_FILE_NAME = re.compile(r"""filename(?:\*\s*=\s*[\w-]*'[\w-]*'|\s*=\s*"?)([^";]+)""", re.IGNORECASE)
_OTHER_EXTENSIONS = frozenset(
    ["7z", "apk", "bz2", "css", "deb", "dll", "dmg", "eot", "exe", "gz", "ico", "img", "iso", "jar", "js", "json", "map", "mjs", "msi", "otf", "rar", "rpm", "so", "swf", "tar", "tgz", "ttf", "war", "wasm", "whl", "woff", "woff2", "xz", "zip", "zst"]
)


def guess(url: str, content_type: str | None) -> tuple[Kind, str]:
    """The kind and filetype, by name and header alone. A file that only its bytes can tell is (DOCUMENT, "")."""
    content_type, extension = _bare(content_type), _extension(_name_in(url))
    if known := _labelled(content_type, extension):
        return known.kind, known.filetype
    if not _VAGUE_TYPES.fullmatch(content_type) or extension in _OTHER_EXTENSIONS:
        return _unread_kind(content_type), extension
    return (Kind.DOCUMENT, "") if content_type else (Kind.PAGE, "html")


def extract(resource: Resource) -> Document:
    """Never raises: a file that can't be read gives a document with a `problem`."""
    chosen = None
    try:
        chosen = _recognise(resource)
        reader: Callable[[Resource], Document] = resolve_name(chosen.reader) if chosen else lambda _: Document()
        return _finish(reader(resource), resource, chosen)
    except Unreadable as error:
        problem = str(error)
    except MemoryError:
        problem = "Reading it takes more memory than one file may use."
    # Parsers raise anything at all on damaged files, and those written in Rust raise a BaseException.
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | SystemExit):
            raise
        problem = f"It is damaged, or not what its type says ({type(error).__name__}: {squeeze(str(error))[:200]})."
    return _finish(Document(problem=problem), resource, chosen)


def unread(resource: Resource, problem: str) -> Document:
    """The document of a resource that no parser may touch again. Its name and headers still count."""
    labelled = _labelled(_bare(resource.headers.get("content-type")), _extension(_file_name(resource)))
    return _finish(Document(problem=problem), resource, labelled or TEXT)


def _recognise(resource: Resource) -> Format | None:
    content_type, extension = _bare(resource.headers.get("content-type")), _extension(_file_name(resource))
    start = resource.body[:8192]
    if resource.sitemap or _STARTS_AS_LISTING.match(start):
        return LISTING
    labelled = _labelled(content_type, extension)
    if labelled and labelled not in BUILT_IN:
        return labelled
    if not content_type.startswith("text/") or content_type in ("text/html", "text/xml"):
        if _STARTS_AS_HTML.match(start):
            return HTML
    signed = _by_signature(start)
    # The signatures of media are short enough to be the first letters of a text.
    if signed and (signed.kind == Kind.DOCUMENT or not content_type.startswith("text/") or b"\0" in start):
        return labelled if labelled and labelled.reader == signed.reader and signed.kind != Kind.IMAGE else signed
    if labelled or not _VAGUE_TYPES.fullmatch(content_type) or extension in _OTHER_EXTENSIONS or b"\0" in start:
        return labelled
    return HTML if re.search(rb"<(a|p|div|meta|script)[\s>]", start, re.IGNORECASE) and not content_type else TEXT


def _by_signature(start: bytes) -> Format | None:
    import filetype

    return _index().get(filetype.guess_mime(start) or "") if start else None


def _labelled(content_type: str, extension: str) -> Format | None:
    if content_type == "text/html":
        return HTML
    named = _index().get(extension)
    # Servers call Markdown and whatever else they don't know plain text.
    if named and (_VAGUE_TYPES.fullmatch(content_type) or (content_type == "text/plain" and named is not HTML)):
        return named
    return _index().get(content_type) or (named if named not in BUILT_IN else None)


@cache
def _index() -> dict[str, Format]:
    """Formats by content type and by extension. Those of other packages come last, and so win."""
    from importlib.metadata import entry_points

    added = [entry.load() for entry in entry_points(group=ENTRY_POINT_GROUP)]
    return {key: one for one in (*BUILT_IN, *added) for key in (one.filetype, *one.extensions, *one.content_types)}


def _finish(document: Document, resource: Resource, chosen: Format | None) -> Document:
    sent = _bare(resource.headers.get("content-type"))
    name = _file_name(resource)
    if chosen:
        document.kind, document.filetype = chosen.kind, chosen.filetype
        document.content_type = sent if sent in chosen.content_types else chosen.content_types[0]
    else:
        document.kind, document.filetype = _unread_kind(sent), _extension(name)
        document.content_type = sent or "application/octet-stream"
    document.text = document.text[:MAX_TEXT_LENGTH]
    document.title = squeeze(document.title)[:MAX_TITLE_LENGTH]
    document.description = squeeze(document.description)[:MAX_META_LENGTH]
    document.keywords = squeeze(document.keywords)[:MAX_META_LENGTH]
    declared = document.language or resource.headers.get("content-language")
    document.language = detect_language(f"{document.title}\n{document.text}", declared)
    if not document.title and document.kind != Kind.PAGE:
        document.title = name[:MAX_TITLE_LENGTH]
    obey_headers(document, resource)
    return document


def _unread_kind(content_type: str) -> Kind:
    """Media that no extractor reads is still found by its name and anchor text."""
    major = content_type.partition("/")[0]
    return Kind(major) if major in ("image", "audio", "video") else Kind.OTHER


def _bare(content_type: str | None) -> str:
    return squeeze(re.split("[;,\n]", content_type or "")[0]).lower()[:100]


def _file_name(resource: Resource) -> str:
    offered = _FILE_NAME.findall(resource.headers.get("content-disposition", ""))
    return squeeze(unquote(offered[-1])) if offered else _name_in(resource.url)


def _name_in(url: str) -> str:
    path = re.sub(r"^\w+://[^/]*", "", re.split("[?#]", url)[0])
    return squeeze(unquote(path.rpartition("/")[2]))


def _extension(name: str) -> str:
    match = re.search(r"\.(xml\.gz|[a-z0-9]{1,8})$", name.lower())
    return match[1] if match else ""
