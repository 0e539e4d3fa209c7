"""Character folding: normalises case, width, accents and script variants, so that different spellings match.

It works one character at a time, so that a cluster can do the same with a table and no plugin.
"""

import re
import unicodedata
from bisect import bisect_right
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

_ASCII = bytes(range(128))
# Unicode's combining classes for the marks that make another letter, and are no accents: kana's voicing marks, the
# virama, and the vowels and tones of Telugu, Thai, Lao and Tibetan.
_SPELLING_MARKS = frozenset({0, 8, 9, 84, 91, 103, 107, 118, 122, 129, 130, 132})
_INVISIBLE_NAMES = ("VARIATION SELECTOR", "GRAPHEME JOINER", "HANGUL FILLER", "TATWEEL", "VOWEL INHERENT")
# Kana's voicing marks and the later letters of a Hangul syllable, which join the character before them.
_JOINING = re.compile("[\u1161-\u1175\u11a8-\u11c2\u3099\u309a]")
_JOINED = re.compile(f".{_JOINING.pattern}+")
_RADICAL = re.compile(r"CJK RADICAL (?:C-|J-)?(?:SIMPLIFIED )?(.+?)(?: ONE| TWO| THREE| FOUR)?")
# Letters that Unicode keeps apart, and that writers use for each other.
_VARIANTS = {
    **dict.fromkeys("ىیےې", "ي"),
    **dict.fromkeys("ةەہۀھ", "ه"),
    "ک": "ك",
    "ٱ": "ا",
    "ँ": "ं",
    # OpenCC simplifies these two only inside words that it knows.
    "著": "着",
    "瞭": "了",
}


@lru_cache(maxsize=100_000)
def fold_character(character: str) -> str:
    """Lower case, half width, no accent, hiragana, Simplified. A character may fold to none, or to several."""
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category == "Cf" or any(map(name.__contains__, _INVISIBLE_NAMES)):
        return ""
    if radical := _RADICAL.fullmatch(name):
        with suppress(KeyError):
            character = unicodedata.lookup(f"KANGXI RADICAL {radical[1]}")
    # A raised sign, such as ™, is no part of the word before it.
    is_letter_sign = category == "So" and not unicodedata.decomposition(character).startswith("<super>")
    if not (category[0] in "LMN" or is_letter_sign or "！" <= character <= "～"):
        return character
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", character).casefold())
    bare = "".join(_plain(part) for part in parts if unicodedata.combining(part) in _SPELLING_MARKS)
    folded = unicodedata.normalize("NFC", bare)
    if is_letter_sign and len(folded) > 1 and folded < "\u3000":
        return f" {folded} "  # a word by itself, as in №5 and 5㎏
    return _simplifier().convert(folded) if "\u3400" <= folded <= "\u9fff" or folded >= "\U00020000" else folded


def _plain(character: str) -> str:
    """The usual one among the variants of a letter or digit."""
    if character.isdecimal():
        return str(int(character))
    if "ァ" <= character <= "ヶ" or character in "ヽヾ":
        return chr(ord(character) - ord("ァ") + ord("ぁ"))
    if not character.isascii() and unicodedata.name(character, "").startswith("LATIN"):
        return "".join(_ascii_folder().analyze(character)).lower()
    return _VARIANTS.get(character, character)


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("hk2s")


@cache
def _ascii_folder() -> Any:
    """Lucene's table of Latin letters such as ø, ł and æ, which tantivy has too."""
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold()).build()


def fold(text: str) -> str:
    return _fold(text)[0]


class Folded:
    """A folded text that can map each of its offsets back to the original text."""

    def __init__(self, original: str) -> None:
        self.source = original
        self.text, changes = _fold(original)
        self._places, self._shifts = [0], [0]
        if not changes:
            return
        if uneven := "".join(old for old, new in changes.items() if len(new) != 1 or _JOINING.match(new)):
            for match in re.finditer(f"[{uneven}]", original):
                before = original[max(match.start() - 2, 0) : match.start()]
                self._shifts.append(self._shifts[-1] + 1 - len(fold(before + match[0])) + len(fold(before)))
                self._places.append(match.end() - self._shifts[-1])

    def original(self, place: int) -> int:
        """Where an offset of the folded text is in the original."""
        at = bisect_right(self._places, place)
        shifted = place + self._shifts[at - 1]
        # A place inside what one character folded to goes to that character's end.
        return min(shifted, self._places[at] + self._shifts[at]) if at < len(self._places) else shifted


def _fold(text: str) -> tuple[str, dict[str, str]]:
    """The folded text, and what became of its characters beyond ASCII."""
    if text.isascii():
        return text.lower(), {}
    data = text.encode(errors="replace")
    changes = {old: new for old in non_ascii(data) if (new := fold_character(old)) != old or _JOINING.match(old)}
    folded = substitute(data.lower().decode(), changes)
    if _JOINING.search("".join(changes.values())):
        folded = _JOINED.sub(lambda letters: unicodedata.normalize("NFC", letters[0]), folded)
    return folded, changes


def non_ascii(data: bytes) -> set[str]:
    """The distinct characters beyond ASCII in some UTF-8, found at the speed of a copy."""
    return set(data.translate(None, _ASCII).decode())


def substitute(text: str, changes: dict[str, str]) -> str:
    """The text with some of its characters replaced."""
    # `translate` looks up every character of the text, which costs as much as some fifty replacements.
    if len(changes) > 50 or not changes.keys().isdisjoint("".join(changes.values())):
        return text.translate(str.maketrans(changes))
    for old, new in changes.items():
        text = text.replace(old, new)
    return text


def folding_table() -> dict[str, str]:
    """What `fold` does to each character by itself."""
    codes = [*range(ord("A"), 0xD800), *range(0xF900, 0x32400), *range(0xE0000, 0xE01F0)]
    return {old: new for old in map(chr, codes) if (new := fold_character.__wrapped__(old)) != old}


def joining_table() -> dict[str, str]:
    """What `fold` does after that: kana and Hangul that are written in parts become one character."""
    joined = map(chr, [*range(0x3041, 0x30A0), *range(0xAC00, 0xD7A4)])
    return {parts: whole for whole in joined if (parts := unicodedata.normalize("NFD", whole)) != whole}
