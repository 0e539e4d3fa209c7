"""Turns the lines of a PDF back into paragraphs, so that words, phrases and URLs that were wrapped stay whole."""

import re
from collections.abc import Iterable, Iterator

# PDFium turns a hyphen at the end of a line into U+FFFE, but leaves U+2010 and the soft hyphen alone.
_BREAK = re.compile(r"\ufffe|[\u2010\xad]\r?\n")
# A URL goes on after a hyphen, or where the next line starts like the rest of one.
_WRAPPED_URL = re.compile(r"https?://\S*(?:(?<=[/._=?&#~-])\r?\n(?!https?:)(?=[^\s/.]*(?:/|\.[a-z]{2}))\S+)*")
_BROKEN_WORD = re.compile(r"\b(\w*)\ufffe(\w*)")
_WORD = re.compile(r"\w+")
_COMPOUND = re.compile(r"\b(?=(\w+[-\u2010]\w+))")
_SENTENCE_ENDS = tuple(".!?:。！？：")
# Widths are counted in bytes of UTF-8, since a Chinese character is wider than a Latin one.
_NARROWEST_COLUMN, _FULL_LINE = 24, 50


def join_broken_words(pages: list[str]) -> Iterable[str]:
    """The pages, with each word and URL that was broken at the end of a line joined again.

    The hyphen of a broken word is dropped, unless the rest of the document shows that it belongs to the word.
    """
    pages = [_WRAPPED_URL.sub(_whole_url, _BREAK.sub("\ufffe", page)) for page in pages]
    if not any("\ufffe" in page for page in pages):
        return pages
    known: set[str] = set()
    for page in pages:
        whole = _BROKEN_WORD.sub(" ", page).lower()
        known.update(_WORD.findall(whole), (pair.replace("\u2010", "-") for pair in _COMPOUND.findall(whole)))
    return (
        _BROKEN_WORD.sub(lambda word: _join_halves(word[1], word[2], known), page).replace("\ufffe", "")
        for page in pages
    )


def _whole_url(pieces: re.Match[str]) -> str:
    return "".join(pieces[0].replace("\ufffe", "-").split())


def _join_halves(left: str, right: str, known: set[str]) -> str:
    joined, compound = left + right, f"{left}-{right}"
    if joined.lower() in known:
        return joined
    reads_as_one = joined.isalpha() and (right.islower() or joined.isupper())
    both_are_words = all(len(half) > 2 and half.lower() in known for half in (left, right))
    return compound if compound.lower() in known or both_are_words or not reads_as_one else joined


def paragraphs(page: str) -> Iterator[str]:
    """Join a page's lines into paragraphs. One ends at a line that is shorter than usual, or that ends a sentence."""
    lines = [line.strip() for line in page.splitlines()]
    widths = [len(line.encode(errors="replace")) for line in lines]
    # Lower than the median, because joining broken words has made some lines twice as long.
    usual = sorted(widths)[len(widths) // 3] if widths else 0
    full = min(max(usual * 0.7, _NARROWEST_COLUMN), _FULL_LINE)
    start = 0
    for end, (line, width) in enumerate(zip(lines, widths, strict=True), 1):
        if width < full or line.endswith(_SENTENCE_ENDS) or end == len(lines):
            yield "\n".join(lines[start:end])
            start = end
