"""PDF files."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import dropwhile, groupby, takewhile
from statistics import median

import pypdfium2 as pdfium
from pypdfium2 import raw

from engine.document import Document, Resource
from engine.extract.dates import parse_date
from engine.extract.files.draft import Draft
from engine.extract.files.pdf_text import paragraphs, unbroken
from engine.extract.interface import ENCRYPTED, MAX_TEXT_LENGTH, Unreadable
from engine.extract.strings import squeeze

MAX_PAGES = 5000

_DATE = re.compile(r"(?:D:)?(\d{8})(\d{6})?(?:([+-]\d\d)'?(\d\d)?)?")
_TITLE_WITHIN = 1500  # characters
# A title stands out by this much, or is this large on a cover that has little else.
_TITLE_RATIO, _TITLE_POINTS = 1.2, 18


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
        pages: list[str] = []
        length = 0
        while len(pages) < min(len(pdf), MAX_PAGES) and length <= MAX_TEXT_LENGTH:
            pages.append(_read_page(draft, pdf, len(pages)))
            length += len(pages[-1])
    for number, page in enumerate(unbroken(pages), 1):
        draft.open_section(f"page={number}")
        for paragraph in paragraphs(page):
            draft.write(paragraph)
    return draft.finish()


def _describe(document: Document, pdf: pdfium.PdfDocument) -> None:
    facts = pdf.get_metadata_dict()
    document.title, document.description, document.keywords = facts["Title"], facts["Subject"], facts["Keywords"]
    if date := _DATE.match(facts["ModDate"] or facts["CreationDate"]):
        document.modified = parse_date(f"{date[1]}T{date[2] or '00'}{date[3] or ''}{date[4] or ''}")
    document.headings = [title for bookmark in pdf.get_toc() if (title := squeeze(bookmark.get_title()))]


def _read_page(draft: Draft, pdf: pdfium.PdfDocument, number: int) -> str:
    """Gives its links to the draft, and returns its text."""
    try:
        page = pdf[number]
    except pdfium.PdfiumError:
        return ""  # One damaged page leaves the others readable.
    with closing(page), closing(page.get_textpage()) as text:
        if number == 0:
            draft.opening_heading = _largest_lines(text)
        for href, box in _links(pdf, page):
            draft.link(href, text.get_text_bounded(box.left, box.bottom, box.right, box.top))
        return str(text.get_text_range())


def _largest_lines(text: pdfium.PdfTextPage) -> str:
    lines = [(line, size) for line, size in _sized_lines(text) if sum(map(str.isalpha, line)) > 1]
    sizes = [size for line, size in lines for _ in line]
    if not sizes or (largest := max(sizes)) < min(median(sizes) * _TITLE_RATIO, _TITLE_POINTS):
        return ""
    from_title = dropwhile(lambda line: line[1] < largest, lines)
    return "\n".join(line for line, _ in takewhile(lambda line: line[1] == largest, from_title))


def _sized_lines(text: pdfium.PdfTextPage) -> Iterator[tuple[str, int]]:
    """The first lines, each with its height in points. A stamp that runs up the margin has none."""
    codes = [raw.FPDFText_GetUnicode(text, at) for at in range(min(text.count_chars(), _TITLE_WITHIN))]
    matrix = raw.FS_MATRIX()
    for _, line in groupby(range(len(codes)), key=lambda at: codes[at] in (0x0A, 0x0D)):
        if letters := [at for at in line if codes[at] > 0x20]:
            middle = letters[len(letters) // 2]
            raw.FPDFText_GetMatrix(text, middle, matrix)
            written = text.get_text_range(letters[0], letters[-1] - letters[0] + 1).replace("\ufffe", "")
            yield written, round(abs(raw.FPDFText_GetFontSize(text, middle) * matrix.d))


def _links(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[tuple[str, raw.FS_RECTF]]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if length := raw.FPDFAction_GetURIPath(pdf, action, None, 0):
            href, box = ctypes.create_string_buffer(length), raw.FS_RECTF()
            raw.FPDFAction_GetURIPath(pdf, action, href, length)
            raw.FPDFLink_GetAnnotRect(link, box)
            yield href.value.decode(errors="replace"), box
