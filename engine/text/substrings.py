"""Finds a string in a long text, about five times as fast as `str.find` does.

StringZilla counts bytes of UTF-8, so it gets only the texts in which those are the characters.
"""

from collections.abc import Iterable

import stringzilla

_LOWER_CASE = bytes(range(256)).lower()


class CaselessText:
    """Tells whether an ASCII word in lower case stands anywhere in a text, in any letter case."""

    def __init__(self, text: str) -> None:
        self._lowered = stringzilla.translate(text.encode(errors="replace"), _LOWER_CASE)

    def __contains__(self, word: str) -> bool:
        return bool(stringzilla.contains(self._lowered, word))


def find(text: str, part: str, start: int = 0) -> int:
    return stringzilla.find(text, part, start) if text.isascii() and part.isascii() else text.find(part, start)


def count(text: str, part: str) -> int:
    return stringzilla.count(text, part) if text.isascii() and part.isascii() else text.count(part)


def present(text: str, parts: Iterable[str]) -> set[str]:
    """Those of the parts that stand anywhere in the text. It needs no places, so it is as fast in any script."""
    data = text.encode(errors="surrogatepass")
    return {part for part in parts if stringzilla.contains(data, part)}


def offsets(data: bytes, *parts: bytes) -> list[int]:
    """Each place where one of the parts begins, in order."""
    found = []
    for part in parts:
        at = -1
        while (at := stringzilla.find(data, part, at + 1)) >= 0:
            found.append(at)
    return sorted(found)
