"""Faults of one page that make it a worse answer than its words suggest."""

import re
from collections import Counter
from collections.abc import Set

from engine.document import Document, Kind
from engine.ranking.template import Content

THIN = 50  # bytes of text

_IDEOGRAPHS = re.compile(r"[\u3040-\u9fff]{2,}")
_CODE = re.compile(r"[=<>{}()\[\]_/\\$\"]|\w\.\w")
_PUNCTUATION = bytes(32 if chr(byte) in ",.;:!?|*-" else byte for byte in range(256)).lower()
_STOP_WORDS = frozenset(
    b"the and for that with this are not you from der die das und les des que los del een het".split()
)


def faults(document: Document, content: Content, repeated: Set[str]) -> dict[str, str]:
    """The reason for each fault, by the name of its weight in the prior."""
    if document.kind != Kind.PAGE:
        return {}
    found = {}
    if stuffed := _stuffing(content.body) or _overused(document.title, 5, 0.3):
        found["stuffing"] = f"Keyword stuffing: {stuffed}."
    if stuffed := _stuffed_keywords(document.keywords, document.text):
        found["stuffed_keywords"] = f"Stuffed meta keywords: {stuffed}."
    hidden = "\n".join(line for line in document.hidden_text.split("\n") if line not in repeated)
    if stuffed := _overused(hidden, 5, 0.15):
        found["hidden_text"] = f"Hidden text: {stuffed} where no reader can see it."
    if len(content.body) < THIN and len(content.body.encode()) < THIN:
        found["thin"] = "Thin page: it has next to no text."
    return found


def _stuffing(body: str) -> str | None:
    """Look for words that are repeated in running text. A table or an index repeats them from line to line."""
    lines = body.split("\n")
    prose = "\n".join(line for line in lines if len(line) >= 60)
    if stuffed := _overused(prose, 12, 0.15):
        return stuffed
    return None


def _stuffed_keywords(keywords: str, text: str) -> str | None:
    return _overused(keywords, 8, 0.15)


def _overused(text: str, times: int, share: float) -> str | None:
    """Say which word stands in the text at least so many times, as at least that share of its words."""
    words = text.encode().translate(_PUNCTUATION).split()
    if len(words) < times:
        return None
    for word, count in Counter(words).most_common(5):
        if count >= max(times, share * len(words)) and word.isalpha() and len(word) > 2 and word not in _STOP_WORDS:
            return f"{word.decode()!r} stands {count} times in {len(words)} words"
    return None
