"""Divides a page's text into its body and its text of low weight, by the template of its site."""

from collections import Counter
from collections.abc import Mapping, Set
from functools import cached_property
from itertools import accumulate, filterfalse

from engine.document import Document
from engine.signals.templates.repeated_lines import PROSE


class PageText:
    """A page's text, split by weight.

    `repeated` lines move from the body to the side text, and `sitewide` lines leave that.
    """

    def __init__(self, document: Document, repeated: Set[str], sitewide: Mapping[str, int]) -> None:
        self._document, self._sitewide = document, sitewide
        self._lines = document.text.split("\n")
        self._moved = set(filter(repeated.__contains__, self._lines))
        self.body = self._body()
        self.own_size = len(self.body.encode())  # bytes in the lines that don't repeat
        # A page that consists mostly of repeated paragraphs is about them, like a product with a shared description.
        prose = {line for line in self._moved if len(line) >= PROSE}
        if self.own_size * 5 < sum(map(len, prose)):
            self._moved -= prose
            self.body = self._body()

    def move_to_side(self, lines: Set[str]) -> None:
        """Give these lines of the body a low weight too. Call this before reading any other property."""
        self._moved |= lines
        self.body = self._body()

    @property
    def side_text(self) -> str:
        moved = filter(self._moved.__contains__, self._lines)
        return self._without_sitewide("\n".join([*moved, self._document.side_text, self._document.hidden_text]))

    @property
    def hidden_text(self) -> str:
        return self._without_sitewide(self._document.hidden_text)

    @property
    def nosnippet_text(self) -> str:
        return self._without_sitewide(self._document.nosnippet_text)

    @property
    def headings(self) -> list[str]:
        return list(filterfalse(self._moved.__contains__, self._document.headings))

    @property
    def emphasis(self) -> list[str]:
        """The emphasised phrases, less those that stand only in lines that have left the body."""
        moved = "\n".join(self._moved)
        lost = {
            phrase
            for phrase in set(self._document.emphasis)
            if phrase in moved and (phrase in self._moved or phrase not in self.body)
        }
        return list(filterfalse(lost.__contains__, self._document.emphasis))

    @property
    def sections(self) -> list[tuple[int, str]]:
        """The offset in the body where each section starts, with its URL fragment."""
        sections = self._document.sections
        return [(self._offsets[line], fragment) for line, fragment in sections if line < len(self._lines)]

    @property
    def outline(self) -> list[tuple[int, int, str]]:
        """The offset in the body, the level and the text of each heading that is still in the body."""
        return [
            (self._offsets[line], level, heading)
            for line, level, heading in self._document.outline or self._guessed_outline()
            if line < len(self._lines) and self._lines[line] not in self._moved
        ]

    def _guessed_outline(self) -> list[tuple[int, int, str]]:
        """The outline for formats that list their headings without their positions."""
        headings = set(self._document.headings)
        return [(number, 1, line) for number, line in enumerate(self._lines) if line in headings]

    def _body(self) -> str:
        return "\n".join(filterfalse(self._moved.__contains__, self._lines)) if self._moved else self._document.text

    @cached_property
    def _offsets(self) -> list[int]:
        moved = self._moved
        return [0, *accumulate([0 if line in moved else len(line) + 1 for line in self._lines])]

    @cached_property
    def _left_out(self) -> set[str]:
        document = self._document
        around = f"{document.side_text}\n{document.hidden_text}\n{document.nosnippet_text}".split("\n")
        counts = Counter(filter(self._sitewide.__contains__, self._lines + around))
        return {line for line, usual in self._sitewide.items() if counts[line] <= usual}

    def _without_sitewide(self, text: str) -> str:
        lines = filter(None, dict.fromkeys(text.split("\n")))
        return "\n".join(filterfalse(self._left_out.__contains__, lines))
