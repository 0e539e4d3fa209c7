"""Runs the right format's reader on a resource, then applies the limits and fills in the type and language."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from engine.document import Document, Kind, Resource
from engine.extract.directives import obey_headers
from engine.extract.format_detection import Labels, recognise
from engine.extract.interface import MAX_TEXT_LENGTH, TEXT_WAS_CUT, Format, Unreadable
from engine.extract.language import detect_language, detect_second_language
from engine.extract.links import MAX_LINKS
from engine.extract.strings import squeeze

MAX_TITLE_LENGTH = 300
MAX_META_LENGTH = 2000

# The fields of a document that have a limit, and what `why` says when it is passed.
_LIMITS = {
    **dict.fromkeys(("text", "side_text", "hidden_text", "nosnippet_text"), (MAX_TEXT_LENGTH, TEXT_WAS_CUT)),
    "links": (MAX_LINKS, f"Only its first {MAX_LINKS:,} links were read."),
    "title": (MAX_TITLE_LENGTH, f"Its title was cut at {MAX_TITLE_LENGTH} characters."),
    "description": (MAX_META_LENGTH, f"Its description was cut at {MAX_META_LENGTH:,} characters."),
    "keywords": (MAX_META_LENGTH, f"Its keywords were cut at {MAX_META_LENGTH:,} characters."),
}

_reader = cache(resolve_name)


def guess(url: str, content_type: str | None) -> tuple[Kind, str]:
    """The kind and filetype that the URL and content type suggest. If they suggest none, it is (DOCUMENT, "")."""
    labels = Labels(url, content_type)
    if labelled := labels.format:
        return labelled.kind, labelled.filetype
    if not labels.say_nothing:
        return labels.unread_kind, labels.extension
    return (Kind.DOCUMENT, "") if labels.content_type else (Kind.PAGE, "html")


def extract(resource: Resource) -> Document:
    """Extract a document from a resource. It never raises: an unreadable file gives a document with a `problem`."""
    labels, chosen = Labels.of(resource), None
    try:
        chosen = recognise(resource, labels)
        return _finish(_reader(chosen.reader)(resource) if chosen else Document(), resource, labels, chosen)
    except Unreadable as error:
        problem = str(error)
    except MemoryError:
        problem = "Reading it takes more memory than one file may use."
    except (KeyboardInterrupt, SystemExit):
        raise
    # Parsers raise anything at all on damaged files, and the panics of those in Rust are not even Exceptions.
    except BaseException as error:
        problem = f"It is damaged, or not what its type says ({type(error).__name__}: {str(error)[:200]})."
    return _finish(Document(problem=squeeze(problem)), resource, labels, chosen or labels.format)


def extract_for_sending(resource: Resource) -> tuple[Document, list[tuple[Any, ...]]]:
    """The document, and apart from it its links as plain tuples, which are pickled five times as fast."""
    document = extract(resource)
    rows, document.links = list(map(tuple, document.links)), []
    return document, rows


def unread(resource: Resource, problem: str) -> Document:
    """A document made from the resource's name and headers alone, for one that can't be parsed."""
    labels = Labels.of(resource)
    return _finish(Document(problem=problem), resource, labels, labels.format)


def _finish(document: Document, resource: Resource, labels: Labels, chosen: Format | None) -> Document:
    if chosen:
        document.kind, document.filetype = chosen.kind, chosen.filetype
        sent = labels.content_type
        document.content_type = sent if sent in chosen.content_types else chosen.content_types[0]
    else:
        # An unreadable download with no known type or extension is most likely a document.
        document.kind = Kind.DOCUMENT if document.problem and labels.say_nothing else labels.unread_kind
        document.filetype = labels.extension
        document.content_type = labels.content_type or "application/octet-stream"
    document.title, document.description = squeeze(document.title), squeeze(document.description)
    # The index has the name in the URL, but not the one that a download is saved under.
    document.keywords = squeeze(f"{labels.offered_name} {document.keywords}")
    _apply_limits(document)
    declared = document.language or resource.headers.get("content-language")
    document.language = detect_language(f"{document.title}\n{document.text}", declared)
    document.second_language = detect_second_language(document.text) if document.language == "en" else None
    if not document.title and document.kind != Kind.PAGE:
        document.title = labels.name[:MAX_TITLE_LENGTH]
    obey_headers(document, resource)
    return document


def _apply_limits(document: Document) -> None:
    """Cut whatever is too long, and say so in the document's omissions."""
    for name, (limit, notice) in _LIMITS.items():
        if len(value := getattr(document, name)) > limit:
            setattr(document, name, value[:limit])
            if notice not in document.omissions:
                document.omissions.append(notice)
