"""Puts the text that OCR has read into a PDF's document."""

from collections.abc import Mapping

from engine.document import Document
from engine.extract.interface import MAX_TEXT_LENGTH, TEXT_WAS_CUT
from engine.extract.language import detect_language


def add_page_texts(document: Document, texts: Mapping[int, str]) -> None:
    """Add the texts of scanned pages, given by page number, each at the end of its page. Those pages no longer wait.

    Lines that a page already has as real text, such as a stamp, are not added again.
    """
    pages = _lines_by_page(document)
    for number, text in texts.items():
        present = pages.setdefault(number, [])
        present += [line for line in text.splitlines() if line and line not in present]
    lines: list[str] = []
    document.sections = []
    for number in sorted(pages):
        if pages[number]:
            document.sections.append((len(lines), f"page={number}"))
            lines += pages[number]
    document.text = "\n".join(lines)
    document.scanned_pages = [number for number in document.scanned_pages if number not in texts]
    if len(document.text) > MAX_TEXT_LENGTH:
        document.text = document.text[:MAX_TEXT_LENGTH]
        last_line = document.text.count("\n")
        document.sections = [(start, fragment) for start, fragment in document.sections if start <= last_line]
        document.omissions = list(dict.fromkeys([*document.omissions, TEXT_WAS_CUT]))


def update_language(document: Document) -> None:
    """Detect the language again after OCR. Before that, only the title or a stamp could show it."""
    document.language = detect_language(document.text) or document.language


def _lines_by_page(document: Document) -> dict[int, list[str]]:
    lines = document.text.split("\n") if document.text else []
    sections = document.sections or [(0, "page=1")]
    ends = [start for start, _ in sections[1:]] + [len(lines)]
    return {
        int(fragment.removeprefix("page=")): lines[start:end]
        for (start, fragment), end in zip(sections, ends, strict=True)
    }
