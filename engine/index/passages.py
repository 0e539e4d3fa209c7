"""Cuts a page's text into passages: a paragraph or a few, within one section."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

# In bytes of UTF-8, so that a Chinese passage says about as much as an English one.
LONGEST = 900
SHORTEST_AT_HEADING = 100  # a heading starts a new passage once the current one has this much text
SHORTEST_AT_TARGET = 400  # the same for any other place that a link can point to, such as a function's definition

_SENTENCE = re.compile(r".{1,250}?(?:[.!?;] |[。！？；]|$)|.{1,250}(?:\s|$)|.{1,250}", re.DOTALL)


class Passage(NamedTuple):
    start: int  # in the page's text
    end: int
    headings: tuple[str, ...]  # that it stands under, the outermost first


def cut_passages(
    body: str, outline: Sequence[tuple[int, int, str]], sections: Sequence[tuple[int, str]]
) -> Iterator[Passage]:
    """Cut a page's text into passages.

    `outline` has the offset, level and text of each heading, and `sections` the offset of each link target.
    """
    headings = {offset: (level, text) for offset, level, text in outline}
    targets = {offset for offset, _ in sections}
    path: dict[int, str] = {}
    start = size = 0
    for offset, length in _pieces(body):
        enough = SHORTEST_AT_HEADING if offset in headings else SHORTEST_AT_TARGET if offset in targets else LONGEST
        if size >= enough or (size >= SHORTEST_AT_HEADING and size + length > LONGEST):
            yield Passage(start, offset, tuple(path.values()))
            start, size = offset, 0
        if offset in headings:
            level, text = headings[offset]
            path = {outer: heading for outer, heading in path.items() if outer < level} | {level: text}
        else:
            size += length
    if start < len(body):
        yield Passage(start, len(body), tuple(path.values()))


def headings_at(outline: Sequence[tuple[int, int, str]], offset: int) -> tuple[str, ...]:
    """The headings that a place in the text stands under, the outermost first."""
    path: list[str] = []
    outermost = 0
    for _, level, text in reversed(outline[: bisect_right(outline, offset, key=itemgetter(0))]):
        if level < outermost or not path:
            path.append(text)
            outermost = level
    return tuple(reversed(path))


def _pieces(body: str) -> Iterator[tuple[int, int]]:
    """The offset and size of each line, or of each sentence of a line that is too long for one passage."""
    offset = 0
    for line in body.split("\n"):
        if (size := _size(line)) <= LONGEST:
            yield offset, size + 1
        else:
            yield from ((offset + sentence.start(), _size(sentence[0])) for sentence in _SENTENCE.finditer(line))
        offset += len(line) + 1


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
