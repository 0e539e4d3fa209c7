"""PDF files."""

from collections.abc import Iterator
from contextlib import closing
from itertools import dropwhile, groupby, takewhile
from statistics import median

import pypdfium2 as pdfium
from pypdfium2 import raw

from engine.document import Document, Resource
from engine.extract.files import pdf_annotations, pdf_metadata
from engine.extract.files.draft import Draft
from engine.extract.files.pdf_glyphs import page_text
from engine.extract.files.pdf_text import join_broken_words, paragraphs
from engine.extract.files.scan_detection import looks_scanned
from engine.extract.interface import ENCRYPTED, MAX_TEXT_LENGTH, Unreadable

_TITLE_WITHIN = 1500  # characters
# A title is this many times the size of the usual type, or has this many points on a cover with little else.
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
        pdf.init_forms()
        pdf_metadata.describe(draft.document, pdf, resource.body)
        pages = _read_pages(draft, pdf)
    for number, page in enumerate(join_broken_words(pages), 1):
        draft.open_section(f"page={number}")
        for paragraph in paragraphs(page):
            draft.write(paragraph)
    return draft.finish()


def _read_pages(draft: Draft, pdf: pdfium.PdfDocument) -> list[str]:
    """The text of each page, up to the limit for one file."""
    pages: list[str] = []
    length = damaged = 0
    while len(pages) < len(pdf) and length <= MAX_TEXT_LENGTH:
        try:
            pages.append(_read_page(draft, pdf, len(pages) + 1))
        except pdfium.PdfiumError:
            pages.append("")
            damaged += 1
        length += len(pages[-1])
    if damaged:
        draft.document.omissions.append(f"Damage kept {damaged:,} of its {len(pdf):,} pages from being read.")
    if len(pages) < len(pdf):
        draft.document.omissions.append(
            f"Only the first {len(pages):,} of its {len(pdf):,} pages were read, "
            f"since they reach the limit of {MAX_TEXT_LENGTH:,} characters."
        )
    return pages


def _read_page(draft: Draft, pdf: pdfium.PdfDocument, number: int) -> str:
    """Return the page's text. Its links, and whether it needs OCR, are noted in the draft."""
    with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text_page:
        if number == 1:
            draft.opening_heading = _largest_lines(text_page)
        for href, box in pdf_annotations.links(pdf, page):
            draft.link(href, text_page.get_text_bounded(box.left, box.bottom, box.right, box.top))
        if looks_scanned(page, text_page):
            draft.document.scanned_pages.append(number)
        return "\n\n".join([page_text(text_page), *pdf_annotations.entered_texts(pdf, page)])


def _largest_lines(text_page: pdfium.PdfTextPage) -> str:
    """The first run of lines in the page's largest type, if that stands out as a title does."""
    lines = [(line, size) for line, size in _sized_lines(text_page) if sum(map(str.isalpha, line)) > 1]
    sizes = [size for line, size in lines for _ in line]
    if not sizes or (largest := max(sizes)) < min(median(sizes) * _TITLE_RATIO, _TITLE_POINTS):
        return ""
    from_title = dropwhile(lambda line: line[1] < largest, lines)
    return "\n".join(line for line, _ in takewhile(lambda line: line[1] == largest, from_title))


def _sized_lines(text_page: pdfium.PdfTextPage) -> Iterator[tuple[str, int]]:
    """The first lines, each with its height in points. That is 0 for a stamp that runs up the margin."""
    codes = [raw.FPDFText_GetUnicode(text_page, at) for at in range(min(text_page.count_chars(), _TITLE_WITHIN))]
    matrix = raw.FS_MATRIX()
    for _, line in groupby(range(len(codes)), key=lambda at: codes[at] in (0x0A, 0x0D)):
        if letters := [at for at in line if codes[at] > 0x20]:
            middle = letters[len(letters) // 2]
            raw.FPDFText_GetMatrix(text_page, middle, matrix)
            written = page_text(text_page, range(letters[0], letters[-1] + 1)).replace("\ufffe", "")
            yield written, round(abs(raw.FPDFText_GetFontSize(text_page, middle) * matrix.d))
