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
    if text.isascii():
        return text.lower()
    changes = {old: new for old in non_ascii(text) if (new := fold_character(old)) != old}
    folded = substitute(text.encode(errors="replace").lower().decode(), changes)
    return unicodedata.normalize("NFC", folded) if any(mark in folded for mark in VOICING_MARKS) else folded


class Folded:
    """A folded text that knows where each of its places is in the original."""

    def __init__(self, original: str) -> None:
        self.text = fold(original)
        self._places, self._shifts = [0], [0]
        if len(self.text) != len(original):
            uneven = "".join(old for old in non_ascii(original) if len(fold_character(old)) != 1)
            for match in re.finditer(f"[{uneven}{VOICING_MARKS}ﾞﾟ]", original):
                length = 0 if match[0] not in uneven else len(fold_character(match[0]))
                self._shifts.append(self._shifts[-1] + 1 - length)
                self._places.append(match.end() - self._shifts[-1])

    def original(self, place: int) -> int:
        return place + self._shifts[bisect_right(self._places, place) - 1]


def non_ascii(text: str) -> set[str]:
    """The distinct characters beyond ASCII, found at the speed of a byte copy."""
    return set(text.encode(errors="replace").translate(None, _ASCII).decode())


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
