"""Faults of one page that make it a worse answer than its words suggest."""

import re
from collections import Counter
from collections.abc import Set
from operator import add

from engine.document import Document, Kind
from engine.ranking.template import Content

THIN = 50  # bytes of text
STUFFED_TIMES = 15
HIDDEN = 100  # bytes of hidden text that count if they are also a quarter of the visible text
MANY_KEYWORDS = 50

_SAMPLE = 3000  # characters of a long page that show how dense its commonest word is
_IDEOGRAPHS = re.compile(r"[\u3040-\u9fff]+")
# A full stop inside a word is left, so that `java.util` is an identifier and not two words.
_PAUSES = bytes(32 if chr(byte) in ",;!?|" else byte for byte in range(256)).lower()
_LITTLE_WORDS = frozenset(
    "the and for that with this are not you from der die das und les des que los del een het".split()  # noqa: SIM905
)


def faults(document: Document, content: Content, repeated: Set[str]) -> dict[str, str]:
    """The reason for each fault, by the name of its weight in the prior."""
    if document.kind != Kind.PAGE:
        return {}
    found = {}
    if evidence := _overused(document.title, 5, 0.25) or _stuffed_text(document.title, content):
        found["stuffing"] = f"Keyword stuffing: {evidence}."
    if evidence := _stuffed_keywords(document.keywords, document.text):
        found["stuffed_keywords"] = f"Stuffed meta keywords: {evidence}."
    hidden = "\n".join(line for line in document.hidden_text.split("\n") if line not in repeated)
    if (size := len(hidden.encode())) >= max(HIDDEN, content.own_size / 4) or _overused(hidden, 5, 0.15):
        found["hidden_text"] = f"Hidden text: {size:,} bytes that no reader can see or unfold."
    if len(content.body[:THIN].encode()) < THIN:
        found["thin"] = "Thin page: it has next to no text."
    return found


def _stuffed_text(title: str, content: Content) -> str | None:
    """Look for words that are repeated within running text. A glossary or an index repeats them from line to line."""
    body = content.body
    prose = [line for line in body.split("\n") if len(line) >= 60]
    shortest = max(200, len(body) // 50)
    for line in prose:
        if len(line) >= shortest and _is_monotonous(line) and (evidence := _overused(line, STUFFED_TIMES, 0.08)):
            return evidence
    size = sum(map(len, prose))
    if evidence := _overused("\n".join(prose[:: size // _SAMPLE + 1]), STUFFED_TIMES, 0.15):
        return evidence
    if size * 2 >= len(body):
        return None
    # It takes more to fault a page of short lines, since a table repeats its cells too.
    named = " ".join([title, *content.headings[:20]]).lower()
    return _overused(body[:_SAMPLE], 2 * STUFFED_TIMES, 0.28, among=named)


def _is_monotonous(line: str) -> bool:
    """Whether a paragraph says the same few words again and again."""
    words = line[-600:].split()
    if len(words) < 20 and not line.isascii():
        return len(set(line[-200:])) < 40
    return len(set(words)) * 3 < len(words)


def _stuffed_keywords(keywords: str, text: str) -> str | None:
    if evidence := _overused(keywords, 8, 0.15):
        return evidence
    words = set(re.findall(r"\w+", keywords[:2000].lower()))
    if len(words) >= MANY_KEYWORDS:
        text = text.lower()
        if (absent := sum(word not in text for word in words)) > 0.7 * len(words):
            return f"{absent} of them are nowhere in the text"
    return None


def _overused(text: str, times: int, share: float, among: str | None = None) -> str | None:
    """Say which word stands in the text at least so many times, as at least that share of its words."""
    if len(text) < 2 * times:
        return None
    words = text.encode().translate(_PAUSES).replace(b". ", b" ").split()
    if not text.isascii():
        # Chinese has no spaces, so each pair of characters is taken for a word.
        words += [pair.encode() for run in _IDEOGRAPHS.findall(text) for pair in map(add, run, run[1:])]
    least = max(times, share * len(words))
    for word, count in Counter(words).items():
        if count >= least and (among is None or word.decode() in among) and _is_keyword(word.decode(), text):
            return None if _is_code(text) else f"{word.decode()!r} stands {count} times in {len(words)} words"
    return None


def _is_keyword(word: str, text: str) -> bool:
    """Not a little word, a number, or a name like `BigInteger`."""
    plain = word.isalpha() and any(form in text for form in (word, word.title(), word.upper()))
    return plain and len(word.encode()) > 2 and word not in _LITTLE_WORDS


def _is_code(text: str) -> bool:
    return sum(map(text.count, "=<>{}()[]_\\")) * 100 > len(text)
