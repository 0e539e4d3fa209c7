"""Finds the blocks of a page that hold a passage of its plain text."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import accumulate

from engine.extract.markdown.blocks import Block, BlockRole
from engine.index.passages import LONGEST
from engine.search.page_markdown import StoredPage, without_spaces

_LONGEST_WHOLE_BLOCK = 2 * LONGEST  # characters


class BlockLocator:
    """Finds passages among a page's blocks. Its offsets count only the characters that are not white space."""

    def __init__(self, page: StoredPage) -> None:
        self.page = page
        texts = [without_spaces(block.text) for block in page.blocks]
        self._text, self._starts = "".join(texts), [0, *accumulate(map(len, texts))]

    def locate(self, passage: str) -> dict[int, Block]:
        """The blocks by their index. Of a very long one, only the passage's part is given."""
        if not (span := self._span(passage)):
            return {}
        start, end = span
        indexes = range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, end))
        return {at: _part(self.page.blocks[at], start - self._starts[at], end - self._starts[at]) for at in indexes}

    def _span(self, passage: str) -> tuple[int, int] | None:
        """The start and end of a passage in the page.

        If the whole passage isn't found, its longest line is used to place it.
        """
        whole = without_spaces(passage)
        for sought in (whole, max(map(without_spaces, passage.split("\n")), key=len)):
            if sought and (found := self._text.find(sought)) >= 0:
                start = found - whole.find(sought)
                return max(start, 0), min(start + len(whole), len(self._text))
        return None


def _part(block: Block, start: int, end: int) -> Block:
    text = block.text
    if len(text) <= _LONGEST_WHOLE_BLOCK:
        return block
    places = [at for at, character in enumerate(text) if not character.isspace()] or [0]
    first, last = places[max(start, 0)], places[min(end, len(places)) - 1] + 1
    if block.role is not BlockRole.CODE:
        return Block(BlockRole.PARAGRAPH, text[first:last], depth=block.depth)
    # Code keeps whole lines, unless they are endless.
    line_start, line_end = text.rfind("\n", 0, first) + 1, (text + "\n").find("\n", last)
    lines = text[line_start:line_end]
    return replace(block, text=lines if len(lines) <= 2 * _LONGEST_WHOLE_BLOCK else text[first:last])
