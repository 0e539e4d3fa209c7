"""From pinyin, typed without tones, to the characters that it may stand for."""

import re
from collections import defaultdict
from functools import cache

from engine.text.folding import fold

MOST_SYLLABLES = 8

_SYLLABLE = r"(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])?[aeiouv]{1,3}(?:ng|n|r)?"
_SHAPE = re.compile(rf"(?:{_SYLLABLE}'?){{2,{MOST_SYLLABLES}}}")


def may_be_pinyin(text: str) -> bool:
    """A quick look, which spares loading the readings for most other words."""
    return len(text) <= 4 * MOST_SYLLABLES and bool(_SHAPE.fullmatch(text))


@cache
def characters() -> dict[str, str]:
    """The everyday characters (those of GB 2312) by syllable."""
    from pypinyin.pinyin_dict import pinyin_dict

    found: dict[str, str] = defaultdict(str)
    for code, readings in pinyin_dict.items():
        if chr(code).encode("gb2312", "ignore"):
            for syllable in set(fold(re.sub("[üǖǘǚǜ]", "v", readings)).split(",")[:2]):
                found[syllable] += chr(code)
    return {syllable: found[syllable] for syllable in found if re.fullmatch(_SYLLABLE, syllable)}


def syllables(text: str) -> list[tuple[str, ...]]:
    """The ways to cut typed pinyin, those with the fewest syllables first: xian is 先, or 西安."""
    ways: list[list[tuple[str, ...]]] = [[()]]
    for end in range(1, len(text) + 1):
        cuts = [(start, text[start:end].lstrip("'")) for start in range(max(end - 7, 0), end)]
        longer = [(*way, last) for start, last in cuts if last in characters() for way in ways[start]]
        ways.append(sorted(longer, key=len)[:3])
    return [way for way in ways[-1] if 1 < len(way) <= MOST_SYLLABLES]


def homophones(character: str) -> str:
    return "".join(alike for alike in characters().values() if character in alike) or character
