"""Tells a question from a short look-up. They are ranked with different weights."""

import re
from enum import StrEnum

from engine.text.folding import fold
from engine.text.stop_words import ENGLISH_STOP_WORDS
from engine.text.tokens import HAN_RUN, UNSPACED


class QueryKind(StrEnum):
    LOOK_UP = "look-up"  # one or two words, a few with an identifier, or a query with quotes
    KEYWORDS = "keywords"  # three or four words, or five with no stop word
    QUESTION = "question"  # more, or fewer with a question word or a question mark


_ASKING = "(?:^| )(?:how|what|why|when|where|which|who)[ ']|^(?:can|do|does|should) "
_CHINESE_ASKING = "如何|怎[么样]|什么|哪[里些个]|是否|能否|能不能|[吗呢]$"
_STOP_WORD = f"(?:^| )(?:{'|'.join(sorted(ENGLISH_STOP_WORDS))}) "
# Kana, Thai and their like take about three letters to say what one Chinese character does.
_CHARACTER = f"(?>(?:(?!{HAN_RUN.pattern})[{UNSPACED}]){{1,3}}|[{UNSPACED}])"
_SENTENCE = f"^(?=.*{_CHARACTER}{{8}})"  # keywords are shorter, or have spaces between them


def _at_least(words: int, characters: int) -> str:
    """Matches the start of a text with so many words, or so many characters of a script that has no spaces."""
    return f"^(?=(?:[^ ]+ ){{{words - 1}}}[^ ]|(?:[^{UNSPACED}]*{_CHARACTER}){{{characters}}})"


# For folded text with single spaces. A cluster's search template uses it too, so Java must read it as Python does.
QUESTION = "|".join(
    [
        _at_least(6, 12),
        _SENTENCE,
        f"{_at_least(5, 12)}(?=.*{_STOP_WORD})",
        f"{_at_least(3, 4)}(?=.*(?:{_ASKING}|{_CHINESE_ASKING}|[^ ?][?]$))",
    ]
)

_is_question = re.compile(QUESTION).match
_has_keywords = re.compile(_at_least(3, 6)).match
_has_identifier = re.compile(r"[a-z0-9](?:_|\.|::)[a-z]|[a-z]\(\)|(?:^| )[0-9]{3,}(?: |$)").search


def kind_of(text: str) -> QueryKind:
    folded = " ".join(fold(text).split())
    if _is_question(folded):
        return QueryKind.QUESTION
    return QueryKind.KEYWORDS if _has_keywords(folded) and not _has_identifier(folded) else QueryKind.LOOK_UP
