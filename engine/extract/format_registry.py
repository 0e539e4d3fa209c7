"""The formats that can be read."""

from functools import cache

from engine.document import Kind
from engine.extract.interface import Format

ENTRY_POINT_GROUP = "orbweave.formats"


def _file(filetype: str, reader: str, content_types: str, extensions: str = "") -> Format:
    """A format whose reader is in engine.extract.files. Content types and extensions have spaces between them."""
    kind = {"image": Kind.IMAGE, "audio": Kind.AUDIO, "video": Kind.VIDEO}.get(content_types[:5], Kind.DOCUMENT)
    reader = f"engine.extract.files.{reader}"
    return Format(filetype, kind, reader, tuple(content_types.split()), tuple(extensions.split()))


_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN = "application/vnd.oasis.opendocument"
_XML_TYPES = ("application/xml", "text/xml", "application/rss+xml", "application/atom+xml", "application/rdf+xml")

HTML = Format(
    "html", Kind.PAGE, "engine.extract.html.page:read", ("text/html", "application/xhtml+xml"), ("htm", "xhtml")
)
LISTING = Format("xml", Kind.LISTING, "engine.extract.sitemaps_and_feeds:read", _XML_TYPES, ("rss", "atom", "xml.gz"))
TEXT = _file("txt", "plain:read_text", "text/plain", "text rst")
BUILT_IN = (
    HTML,
    LISTING,
    TEXT,
    _file("md", "plain:read_markdown", "text/markdown text/x-markdown", "markdown"),
    _file("csv", "plain:read_table", "text/csv text/tab-separated-values", "tsv"),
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
    _file("mht", "mhtml:read", "multipart/related application/x-mimearchive", "mhtml"),
    _file("epub", "epub:read", "application/epub+zip"),
    _file("jpg", "image:read", "image/jpeg", "jpeg"),
    _file("png", "image:read", "image/png image/apng"),
    _file("gif", "image:read", "image/gif"),
    _file("webp", "image:read", "image/webp"),
    _file("avif", "image:read", "image/avif"),
    _file("bmp", "image:read", "image/bmp"),
    _file("tiff", "image:read", "image/tiff", "tif"),
    _file("svg", "image:read_svg", "image/svg+xml"),
    _file("mp3", "audio_video:read", "audio/mpeg audio/mp3"),
    _file("m4a", "audio_video:read", "audio/mp4 audio/x-m4a", "m4b"),
    _file("ogg", "audio_video:read", "audio/ogg application/ogg", "oga opus"),
    _file("flac", "audio_video:read", "audio/flac audio/x-flac"),
    _file("wav", "audio_video:read", "audio/wav audio/x-wav"),
    _file("aiff", "audio_video:read", "audio/aiff audio/x-aiff", "aif"),
    _file("wma", "audio_video:read", "audio/x-ms-wma"),
    _file("mp4", "audio_video:read", "video/mp4 video/x-m4v", "m4v"),
    _file("mov", "audio_video:read", "video/quicktime"),
    _file("webm", "audio_video:read", "video/webm"),
    _file("mkv", "audio_video:read", "video/x-matroska"),
)


@cache
def by_label() -> dict[str, Format]:
    """Formats by content type and by extension. Those of other packages come last, and so win."""
    from importlib.metadata import entry_points

    added = [entry.load() for entry in entry_points(group=ENTRY_POINT_GROUP)]
    return {key: one for one in (*BUILT_IN, *added) for key in (one.filetype, *one.extensions, *one.content_types)}
