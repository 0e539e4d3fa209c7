"""A PDF has only lines. Joining those that were wrapped keeps words and phrases whole."""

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
# In bytes, so that a Chinese line counts for its width.
_NARROWEST_COLUMN, _FULL_LINE = 24, 50


def unbroken(pages: list[str]) -> Iterable[str]:
    """The pages, with the words and URLs mended that the end of a line broke.

    A hyphen there may be the typesetter's or the word's own. The rest of the document tells which.
    """
    pages = [_WRAPPED_URL.sub(_whole_url, _BREAK.sub("\ufffe", page)) for page in pages]
    if not any("\ufffe" in page for page in pages):
        return pages
    known: set[str] = set()
    for page in pages:
        whole = _BROKEN_WORD.sub(" ", page).lower()
        known.update(_WORD.findall(whole), (pair.replace("\u2010", "-") for pair in _COMPOUND.findall(whole)))
    return (
        _BROKEN_WORD.sub(lambda word: _mended(word[1], word[2], known), page).replace("\ufffe", "") for page in pages
    )


def _whole_url(pieces: re.Match[str]) -> str:
    return "".join(pieces[0].replace("\ufffe", "-").split())


def _mended(left: str, right: str, known: set[str]) -> str:
    joined, compound = left + right, f"{left}-{right}"
    if joined.lower() in known:
        return joined
    reads_as_one = joined.isalpha() and (right.islower() or joined.isupper())
    both_are_words = all(len(half) > 2 and half.lower() in known for half in (left, right))
    return compound if compound.lower() in known or both_are_words or not reads_as_one else joined


def paragraphs(page: str) -> Iterator[str]:
    """A line that is short for its page ends a paragraph, and so does the end of a sentence."""
    lines = [line.strip() for line in page.splitlines()]
    widths = [len(line.encode(errors="replace")) for line in lines]
    # Below the median, since the two lines around a hyphen have become one.
    usual = sorted(widths)[len(widths) // 3] if widths else 0
    full = min(max(usual * 0.7, _NARROWEST_COLUMN), _FULL_LINE)
    start = 0
    for end, (line, width) in enumerate(zip(lines, widths, strict=True), 1):
        if width < full or line.endswith(_SENTENCE_ENDS) or end == len(lines):
            yield "\n".join(lines[start:end])
            start = end
