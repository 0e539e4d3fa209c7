"""Faults of one page that make it a worse answer than its words suggest."""

import re
from collections.abc import Callable, Set

from engine.document import Document, Kind
from engine.signals.spam.stuffing import overused, stuffed_text
from engine.signals.templates.repeated_lines import Content

THIN = 50  # bytes of text
HIDDEN = 100  # bytes of hidden text that count if they are also a quarter of the visible text
MANY_KEYWORDS = 50


def faults(document: Document, content: Content, repeated: Set[str], link_text: Callable[[], str]) -> dict[str, str]:
    """The reason for each fault, by the name of its weight in the prior. `link_text` is seldom asked for."""
    if document.kind != Kind.PAGE:
        return {}
    found = {}
    if evidence := overused(document.title, 5, 0.25) or stuffed_text(document.title, content, link_text):
        found["stuffing"] = f"Keyword stuffing: {evidence}."
    if reason := _stuffed_keywords(document.keywords, document.text):
        found["stuffed_keywords"] = f"Stuffed meta keywords: {reason}."
    hidden = "\n".join(line for line in document.hidden_text.split("\n") if line not in repeated)
    if (size := len(hidden.encode())) >= max(HIDDEN, content.own_size / 4) or overused(hidden, 5, 0.15):
        found["hidden_text"] = f"Hidden text: {size:,} bytes that no reader can see or unfold."
    if len(content.body[:THIN].encode()) < THIN:
        found["thin"] = "Thin page: it has next to no text."
    return found


def _stuffed_keywords(keywords: str, text: str) -> str | None:
    if evidence := overused(keywords, 8, 0.15):
        return str(evidence)
    words = set(re.findall(r"\w+", keywords[:2000].lower()))
    if len(words) >= MANY_KEYWORDS:
        text = text.lower()
        if (absent := sum(word not in text for word in words)) > 0.7 * len(words):
            return f"{absent} of them are nowhere in the text"
    return None
