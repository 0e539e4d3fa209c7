"""From pinyin, typed with or without spaces and tones, to the characters that it may stand for."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from engine.text.folding import fold

MOST_SYLLABLES = 8
MOST_CUTS = 3

_INITIAL = "(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])"
_SYLLABLE = rf"{_INITIAL}?[aeiouv]{{1,3}}(?:ng|n|r)?"
_SHAPE = re.compile(rf"(?:{_SYLLABLE}'?){{1,{MOST_SYLLABLES}}}{_INITIAL}?")
_LONGEST_SYLLABLE = len("'zhuang")


def cuts(typed: str, *, unfinished: bool = False) -> list[list[str]]:
    """The ways to read text as two or more syllables, each given as the characters that sound so.

    xian'e is read in two ways, since xian is 先 or 西安. `unfinished` lets the last syllable be only begun.
    """
    text = re.sub("[1-5]?(?:[ '’]+|$)|[1-5]", "'", _toneless(typed.strip())).rstrip("'")
    # This quick look spares most other words the loading of the readings.
    if len(text) > _LONGEST_SYLLABLE * MOST_SYLLABLES or not _SHAPE.fullmatch(text[: 4 * MOST_SYLLABLES]):
        return []
    ways: list[list[list[str]]] = [[[]]]
    for end in range(1, len(text) + 1):
        longer = [
            [*way, sounding]
            for start in range(max(end - _LONGEST_SYLLABLE, 0), end)
            if (sounding := _sounding(text[start:end].lstrip("'"), unfinished and end == len(text)))
            for way in ways[start]
        ]
        ways.append(sorted(longer, key=len)[:MOST_CUTS])
    return [way for way in ways[-1] if 1 < len(way) <= MOST_SYLLABLES]


def homophones(character: str) -> str:
    """The everyday characters that share a reading with this one."""
    return "".join(alike for alike in _characters().values() if character in alike) or character


def _sounding(syllable: str, begun: bool) -> str:
    if not (begun and syllable):
        return _characters().get(syllable, "")
    alike = (characters for whole, characters in _characters().items() if whole.startswith(syllable))
    return "".join(dict.fromkeys("".join(alike)))


def _toneless(text: str) -> str:
    """Pinyin without tone marks, and with ü as v, as keyboards type it."""
    return fold(unicodedata.normalize("NFD", text).lower().replace("u\u0308", "v"))


@cache
def _characters() -> dict[str, str]:
    """The everyday characters (those of GB 2312) by syllable, each under its two commonest readings."""
    from pypinyin.pinyin_dict import pinyin_dict

    found: dict[str, str] = defaultdict(str)
    for code, readings in pinyin_dict.items():
        if chr(code).encode("gb2312", "ignore"):
            syllables = list(dict.fromkeys(_toneless(readings).split(",")))[:2]
            for syllable in {*syllables, *(one.replace("ve", "ue") for one in syllables)}:
                found[syllable] += chr(code)
    return {syllable: found[syllable] for syllable in found if re.fullmatch(_SYLLABLE, syllable)}
