"""Folding: the spellings of a character that should find each other become one.

It goes character by character, so that a cluster can do the same with a table and no plugin.
"""

import re
import unicodedata
from bisect import bisect_right
from functools import cache, lru_cache
from typing import Any

VOICING_MARKS = "\u3099\u309a"

_ASCII = bytes(range(128))
_ACCENTS = dict.fromkeys([*range(0x300, 0x370), *range(0x591, 0x5BE), *range(0x64B, 0x653), *range(0xFE00, 0xFE10)])
_SPECIAL = {
    **dict.fromkeys("\u00ad\u200c\u200d\u2060", ""),  # soft hyphens and joiners stand inside words
    **dict(zip("øłđħı", "oldhi", strict=True)),
    "æ": "ae",
    "œ": "oe",
    # OpenCC simplifies these two only inside words that it knows.
    "著": "着",
    "瞭": "了",
}


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("hk2s")


@lru_cache(maxsize=100_000)
def fold_character(character: str) -> str:
    """Lower case, half width, no accent, Simplified. A character may fold to none, or to several."""
    if not (unicodedata.category(character)[0] in "LMN" or "！" <= character <= "～"):
        return _SPECIAL.get(character, character)
    bare = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", character).casefold()).translate(_ACCENTS)
    folded = "".join(_SPECIAL.get(part, part) for part in unicodedata.normalize("NFC", bare))
    return _simplifier().convert(folded) if "\u3400" <= folded <= "\u9fff" or folded >= "\U00020000" else folded


def fold(text: str) -> str:
    return _fold(text)[0]


class Folded:
    """A folded text that knows where each of its places is in the original."""

    def __init__(self, original: str) -> None:
        self.source = original
        self.text, changes = _fold(original)
        self._places, self._shifts = [0], [0]
        if uneven := "".join(old for old, new in changes.items() if len(new) != 1 or new in VOICING_MARKS):
            for match in re.finditer(f"[{uneven}]", original):
                before = original[max(match.start() - 1, 0) : match.start()]
                self._shifts.append(self._shifts[-1] + 1 - len(fold(before + match[0])) + len(fold(before)))
                self._places.append(match.end() - self._shifts[-1])

    def original(self, place: int) -> int:
        at = bisect_right(self._places, place)
        shifted = place + self._shifts[at - 1]
        # A place inside what one character folded to goes to that character's end.
        return min(shifted, self._places[at] + self._shifts[at]) if at < len(self._places) else shifted


def _fold(text: str) -> tuple[str, dict[str, str]]:
    """The folded text, and what became of its characters beyond ASCII."""
    if text.isascii():
        return text.lower(), {}
    data = text.encode(errors="replace")
    changes = {old: new for old in non_ascii(data) if (new := fold_character(old)) != old or old in VOICING_MARKS}
    folded = substitute(data.lower().decode(), changes)
    # Half-width kana are written with a separate voicing mark.
    voiced = not set(VOICING_MARKS).isdisjoint(changes.values())
    return unicodedata.normalize("NFC", folded) if voiced else folded, changes


def non_ascii(data: bytes) -> set[str]:
    """The distinct characters beyond ASCII in some UTF-8, found at the speed of a copy."""
    return set(data.translate(None, _ASCII).decode())


def substitute(text: str, changes: dict[str, str]) -> str:
    # `translate` looks up every character of the text, which costs as much as some fifty replacements.
    if len(changes) > 50 or not changes.keys().isdisjoint("".join(changes.values())):
        return text.translate(str.maketrans(changes))
    for old, new in changes.items():
        text = text.replace(old, new)
    return text


def folding_table() -> dict[str, str]:
    """All that `fold` changes."""
    codes = [*range(ord("A"), 0xD800), *range(0xF900, 0x32400)]
    table = {old: new for old in map(chr, codes) if (new := fold_character.__wrapped__(old)) != old}
    kana = map(chr, [*range(0x3041, 0x3100), *range(0xFF66, 0xFF9E)])
    voiced = [syllable + mark for syllable in kana for mark in VOICING_MARKS + "ﾞﾟ"]
    return table | {pair: fold(pair) for pair in voiced if len(fold(pair)) == 1}
