"""Tells a passage that answers a question from one that matches it by chance.

The constants were tuned with `python -m benchmarks.answers --half 0`, and docs/answers.md has what they achieve.
"""

import math

from engine.search.word_weights import WordWeights

_ENOUGH = 0.295
_ENOUGH_BY_WORDS = 0.8
_LEAST_COVERAGE = 0.05  # so that passages in another language, which share no word, are still ranked by meaning
_SHORT_QUESTION = 4  # content words
_MANY_PAGES = 200
_USUAL_SUPPORT = 0.11  # pages whose closeness times coverage is this much leave a passage's confidence as it is
_MOST_SUPPORT = 1.25


def confidence_of(words: WordWeights, coverage: float, closeness: float | None) -> float:
    """How likely a passage is to answer the question. A value of 1 or more counts as an answer.

    `coverage` is the share of the question's words that it holds. If the passage has a vector, both meaning and words
    must match. The same share counts for more in a long question, and among few pages, where it is less likely to be
    chance.
    """
    length = max(len(words.shares) / _SHORT_QUESTION, 1)
    chances = 0.75 + 0.25 * min(math.log(max(words.pages, 1), _MANY_PAGES), 1)
    if closeness is None:
        return coverage * length**0.5 / (_ENOUGH_BY_WORDS * chances)
    return closeness * max(coverage, _LEAST_COVERAGE) ** 0.6 * length**0.3 / (_ENOUGH * chances)


def support_of(words: WordWeights, coverage: float, closeness: float) -> float:
    """The factor by which the first pages of a search raise or lower the confidence in their passages.

    `coverage` and `closeness` are means over those pages, each taken whole. A large site has a passage near almost any
    question, but whole pages near it only if it is on the site's subject. The factor is bounded, so that a clear answer
    stands even if no other page is on its subject. It fades on a small site, which has few pages on any subject.
    """
    support = min(max(math.sqrt(coverage * closeness / _USUAL_SUPPORT), 1 / _MOST_SUPPORT), _MOST_SUPPORT)
    return math.pow(support, min(words.pages / _MANY_PAGES, 1))
