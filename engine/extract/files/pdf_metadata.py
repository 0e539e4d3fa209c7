"""A PDF's title, description, keywords, date and bookmarks."""

import logging
import re
from contextlib import suppress
from io import BytesIO

import pypdfium2 as pdfium

from engine.document import Document
from engine.extract.dates import parse_date
from engine.extract.files.generated_titles import authored
from engine.extract.strings import squeeze

_DATE = re.compile(r"(?:D:)?(\d{8})(\d{6})?(?:([+-]\d\d)'?(\d\d)?)?")


def describe(document: Document, pdf: pdfium.PdfDocument, body: bytes) -> None:
    info = pdf.get_metadata_dict()
    document.title, document.description, document.keywords = authored(info["Title"]), info["Subject"], info["Keywords"]
    if date := _DATE.match(info["ModDate"] or info["CreationDate"]):
        document.modified = parse_date(f"{date[1]}T{date[2] or '00'}{date[3] or ''}{date[4] or ''}")
    document.headings = [title for bookmark in pdf.get_toc() if (title := squeeze(bookmark.get_title()))]
    if not document.title and b"/Metadata" in body:
        # pypdf raises many kinds of error on damaged metadata, and the pages are worth reading all the same.
        with suppress(Exception):
            _describe_from_xmp(document, body)


def _describe_from_xmp(document: Document, body: bytes) -> None:
    """Fill in the title, description, keywords and date from the PDF's XMP metadata.

    PDF 2.0 keeps these only as XMP, which PDFium doesn't read.
    """
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it logs each flaw that it works around
    if xmp := PdfReader(BytesIO(body)).xmp_metadata:
        document.title = _default_text(xmp.dc_title)
        document.description = document.description or _default_text(xmp.dc_description)
        document.keywords = document.keywords or xmp.pdf_keywords or ", ".join(xmp.dc_subject or ())
        document.modified = document.modified or parse_date(str(xmp.xmp_modify_date or xmp.xmp_create_date))


def _default_text(by_language: dict[str, str] | None) -> str:
    return by_language.get("x-default") or next(iter(by_language.values())) if by_language else ""
