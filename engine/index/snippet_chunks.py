"""A page's stored text in chunks, so that a snippet of a long page costs no more than one of a short page."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from engine.text.substrings import find
from engine.text.tokens import UNSPACED_RUN

LENGTH = 24_000
OVERLAP = 300  # a snippet that begins in a chunk can be read to its end


class TextChunk(NamedTuple):
    start: int  # in the page's text
    read: Callable[[], str]
    new_words: str | None = None  # the exact tokens that no earlier chunk holds, where the index keeps them

    def may_introduce(self, needle: str) -> bool:
        """Whether this chunk may be the first of its page to hold a search string.

        One that spans several tokens may occur in any chunk.
        """
        return self.new_words is None or find(self.new_words, needle) >= 0 or _spans_tokens(needle)


@lru_cache(maxsize=200)
def _spans_tokens(needle: str) -> bool:
    is_symbol = not any(map(str.isalnum, needle))
    return " " in needle or is_symbol or bool(len(needle) > 2 and UNSPACED_RUN.match(needle))


def cut(text: str) -> Iterator[tuple[int, str]]:
    """The start and text of each chunk. A chunk begins at the start of a line where it can."""
    start = 0
    while len(text) > start + LENGTH + OVERLAP:
        end = text.rfind("\n", start + LENGTH // 2, start + LENGTH) + 1 or start + LENGTH
        yield start, text[start : end + OVERLAP]
        start = end
    yield start, text[start:]


def chunk_at(chunks: Sequence[TextChunk], offset: int) -> TextChunk:
    return chunks[bisect_right(chunks, offset, key=attrgetter("start")) - 1]


def text_between(chunks: Sequence[TextChunk], start: int = 0, stop: int | None = None) -> str:
    """A part of the page's text, or all of it. Only the chunks that hold it are read."""
    first = chunk_at(chunks, start).start
    needed = [chunk for chunk in chunks if first <= chunk.start and (stop is None or chunk.start <= stop)]
    parts = [chunk.read()[: following.start - chunk.start] for chunk, following in pairwise(needed)]
    return "".join([*parts, needed[-1].read()])[start - first : None if stop is None else stop - first]
