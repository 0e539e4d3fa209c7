"""The way in: runs the right extractor on a resource, and finishes the document that it returns."""

from pkgutil import resolve_name

from engine.document import Document, Kind, Resource
from engine.extract.directives import obey_headers
from engine.extract.format_detection import Labels, recognise
from engine.extract.interface import MAX_TEXT_LENGTH, Format, Unreadable
from engine.extract.language import detect_language
from engine.extract.strings import squeeze

MAX_TITLE_LENGTH = 300
MAX_META_LENGTH = 2000


def guess(url: str, content_type: str | None) -> tuple[Kind, str]:
    """The kind and filetype, by name and header alone. A file that only its bytes can tell is (DOCUMENT, "")."""
    labels = Labels(url, content_type)
    if labelled := labels.format:
        return labelled.kind, labelled.filetype
    if not labels.say_nothing:
        return labels.unread_kind, labels.extension
    return (Kind.DOCUMENT, "") if labels.content_type else (Kind.PAGE, "html")


def extract(resource: Resource) -> Document:
    """Never raises: a file that can't be read gives a document with a `problem`."""
    labels, chosen = Labels.of(resource), None
    try:
        chosen = recognise(resource, labels)
        return _finish(resolve_name(chosen.reader)(resource) if chosen else Document(), resource, labels, chosen)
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


def unread(resource: Resource, problem: str) -> Document:
    """The document of a resource that no parser may touch again. Its name and headers still count."""
    labels = Labels.of(resource)
    return _finish(Document(problem=problem), resource, labels, labels.format)


def _finish(document: Document, resource: Resource, labels: Labels, chosen: Format | None) -> Document:
    if chosen:
        document.kind, document.filetype = chosen.kind, chosen.filetype
        sent = labels.content_type
        document.content_type = sent if sent in chosen.content_types else chosen.content_types[0]
    else:
        # What could not be read, and has no telling label, is taken for the document that it most likely is.
        document.kind = Kind.DOCUMENT if document.problem and labels.say_nothing else labels.unread_kind
        document.filetype = labels.extension
        document.content_type = labels.content_type or "application/octet-stream"
    document.text = document.text[:MAX_TEXT_LENGTH]
    document.title = squeeze(document.title)[:MAX_TITLE_LENGTH]
    document.description = squeeze(document.description)[:MAX_META_LENGTH]
    # The index has the name in the URL, but not the one that a download is saved under.
    document.keywords = squeeze(f"{labels.offered_name} {document.keywords}")[:MAX_META_LENGTH]
    declared = document.language or resource.headers.get("content-language")
    document.language = detect_language(f"{document.title}\n{document.text}", declared)
    if not document.title and document.kind != Kind.PAGE:
        document.title = labels.name[:MAX_TITLE_LENGTH]
    obey_headers(document, resource)
    return document
