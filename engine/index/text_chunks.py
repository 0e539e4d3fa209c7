"""A page's text in stretches, so that a snippet of a long page costs no more than one of a short page."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from engine.text.tokens import UNSPACED_RUN

LENGTH = 24_000
OVERLAP = 300  # a passage that begins in a stretch can be read to its end


class Stretch(NamedTuple):
    start: int  # in the page's text
    read: Callable[[], str]
    new_words: str | None = None  # the exact tokens that no earlier stretch holds, where the index keeps them

    def may_introduce(self, needle: str) -> bool:
        """False where the needle can't stand here for the first time. One that spans tokens can stand anywhere."""
        return self.new_words is None or _spans_tokens(needle) or needle in self.new_words


@lru_cache(maxsize=200)
def _spans_tokens(needle: str) -> bool:
    return " " in needle or bool(len(needle) > 2 and UNSPACED_RUN.match(needle))


def cut(text: str) -> Iterator[tuple[int, str]]:
    """Each begins a line where it can."""
    start = 0
    while len(text) > start + LENGTH + OVERLAP:
        end = text.rfind("\n", start + LENGTH // 2, start + LENGTH) + 1 or start + LENGTH
        yield start, text[start : end + OVERLAP]
        start = end
    yield start, text[start:]
