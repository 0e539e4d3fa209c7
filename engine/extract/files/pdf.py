"""PDF files."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from engine.document import Document, Resource
from engine.extract.dates import parse_date
from engine.extract.files.draft import Draft
from engine.extract.interface import ENCRYPTED, Unreadable
from engine.extract.strings import squeeze

MAX_PAGES = 5000

_DATE = re.compile(r"(?:D:)?(\d{8})(\d{6})?(?:([+-]\d\d)'?(\d\d)?)?")
_PLACEHOLDER_TITLE = re.compile(r"untitled\W*\d*|microsoft \w+ - .*|.*\.(docx?|dvi|indd|tex|odt|pptx?)", re.IGNORECASE)
# A short line ends its paragraph, and so does the end of a sentence.
_FULL_LINE_BYTES = 50
_SENTENCE_ENDS = tuple(".!?:。！？：")


def read(resource: Resource) -> Document:
    try:
        pdf = pdfium.PdfDocument(resource.body)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable(ENCRYPTED) from None
        raise
    draft = Draft(resource.url)
    with pdf:
        _describe(draft.document, pdf)
        for number in range(min(len(pdf), MAX_PAGES)):
            if not draft.full:
                draft.open_section(f"page={number + 1}")
                _read_page(draft, pdf, number)
    return draft.finish()


def _describe(document: Document, pdf: pdfium.PdfDocument) -> None:
    facts = pdf.get_metadata_dict()
    document.title = "" if _PLACEHOLDER_TITLE.fullmatch(facts["Title"].strip()) else facts["Title"]
    document.description, document.keywords = facts["Subject"], facts["Keywords"]
    if date := _DATE.match(facts["ModDate"] or facts["CreationDate"]):
        document.modified = parse_date(f"{date[1]}T{date[2] or '00'}{date[3] or ''}{date[4] or ''}")
    document.headings = [title for bookmark in pdf.get_toc() if (title := squeeze(bookmark.get_title()))]


def _read_page(draft: Draft, pdf: pdfium.PdfDocument, number: int) -> None:
    try:
        page = pdf[number]
    except pdfium.PdfiumError:
        return  # One damaged page leaves the others readable.
    with closing(page), closing(page.get_textpage()) as text:
        for paragraph in _paragraphs(text.get_text_range()):
            draft.write(paragraph)
        for href, box in _links(pdf, page):
            draft.link(href, text.get_text_bounded(box.left, box.bottom, box.right, box.top))


def _paragraphs(text: str) -> Iterator[str]:
    """A PDF has only lines. Joining those that were wrapped keeps phrases and Chinese words whole."""
    lines: list[str] = []
    # PDFium marks a hyphen that breaks a word with U+FFFE.
    for line in map(str.strip, text.replace("\ufffe", "").splitlines()):
        lines.append(line)
        if len(line.encode(errors="replace")) < _FULL_LINE_BYTES or line.endswith(_SENTENCE_ENDS):
            yield "\n".join(lines)
            lines = []
    yield "\n".join(lines)


def _links(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[tuple[str, raw.FS_RECTF]]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if length := raw.FPDFAction_GetURIPath(pdf, action, None, 0):
            href, box = ctypes.create_string_buffer(length), raw.FS_RECTF()
            raw.FPDFAction_GetURIPath(pdf, action, href, length)
            raw.FPDFLink_GetAnnotRect(link, box)
            yield href.value.decode(errors="replace"), box
