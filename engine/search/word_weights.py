"""Weighs a query's words by their rarity, and measures how much of that weight a text holds."""

import math
import re
from dataclasses import dataclass

from engine.index.backend import Reader
from engine.index.query import AnyWord, Where
from engine.search.highlighting import holds, marker
from engine.text.folding import fold
from engine.text.stop_words import content_words
from engine.text.tokens import MOST_TOKENS, UNSPACED_RUN, words

# An answer gives the amount, and seldom repeats the question's word for it.
_HOW_MUCH = re.compile(r"\bhow (?:many|much|long|often|far|old|big|large)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class WordWeights:
    text: str  # the query without its operators
    shares: dict[str, float]  # of its content words; they add up to 1
    pages: int = 0  # that they were counted in

    def needles(self, language: str | None) -> dict[str, float]:
        """What to look for in folded text of this language. The parts of an identifier divide its share."""
        shares: dict[str, float] = {}
        for word, share in self.shares.items():
            # The 256 of sha256 begins no word, so it would not be found by itself.
            needles = [word] if word.isalnum() and not word.isalpha() else marker(word, language).needles
            for needle in needles:
                shares[needle] = shares.get(needle, 0) + share / len(needles)
        return shares


def share_held(text: str, needles: dict[str, float]) -> float:
    folded = fold(text)
    return sum(share for needle, share in needles.items() if holds(folded, needle))


def weigh_words(reader: Reader, visible: Where, text: str) -> WordWeights:
    """Weigh a query's words: rarer ones weigh more. Only the pages that the searcher may see are counted."""
    asked = words(content_words(_HOW_MUCH.sub("", text) or text, reader.languages()))[:MOST_TOKENS]
    total, *counts = reader.counts([visible, *map(AnyWord, asked)], visible)
    weights = {
        word: math.log(1 + max(total, 1) / max(count, 1))
        for at, (word, count) in enumerate(zip(asked, counts, strict=True))
        if not _spans_two_words(asked, counts, at)
    }
    whole = sum(weights.values())
    return WordWeights(text, {word: weight / whole for word, weight in weights.items()}, total)


def _spans_two_words(asked: list[str], counts: list[int], at: int) -> bool:
    """Whether a pair of Chinese characters straddles two words: it is rarer than both of the pairs that overlap it."""
    if not (0 < at < len(asked) - 1 and UNSPACED_RUN.match(pair := asked[at])):
        return False
    return asked[at - 1][-1] + asked[at + 1][0] == pair and counts[at] < min(counts[at - 1], counts[at + 1])
