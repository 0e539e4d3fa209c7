"""The signal that demotes a page for keyword stuffing in its text, its hidden text or its meta keywords."""

import re
from collections.abc import Iterator
from typing import ClassVar

from engine.document import Document, Kind
from engine.signals.protocol import Evidence, Factor, Signal, Weight, Weights
from engine.signals.spam.stuffing import Repeat, overused, stuffed_words
from engine.store.signals import link_graph

# How often one word must stand in each place.
TIMES_IN_TEXT, TIMES_IN_HIDDEN_TEXT, TIMES_IN_KEYWORDS, TIMES_IN_TITLE = 15, 10, 10, 5


class Spam(Signal):
    weights: ClassVar = {
        "stuffing": Weight(0.9, "what a page loses for repeating keywords in its text", spam=True),
        "stuffed_keywords": Weight(0.8, "what a page loses for stuffed meta keywords", spam=True),
        "hidden_text": Weight(0.9, "what a page loses for repeating keywords in hidden text", spam=True),
    }

    def factors(self, evidence: Evidence, weights: Weights) -> Iterator[Factor]:
        document, text = evidence.document, evidence.text
        if document.kind is not Kind.PAGE:
            return
        in_title = next(overused(document.title, TIMES_IN_TITLE, 0.25), None)
        if repeat := in_title or _stuffing(evidence, text.body, TIMES_IN_TEXT):
            yield Factor("stuffing", 1 - weights["stuffing"], f"Keyword stuffing: {repeat}.")
        if repeat := _stuffed_keywords(document):
            yield Factor("stuffed_keywords", 1 - weights["stuffed_keywords"], f"Stuffed meta keywords: {repeat}.")
        if repeat := _stuffing(evidence, text.hidden_text, TIMES_IN_HIDDEN_TEXT):
            yield Factor("hidden_text", 1 - weights["hidden_text"], f"Hidden text: {repeat}.")


def _stuffing(evidence: Evidence, text: str, times: int) -> Repeat | None:
    """Find keyword stuffing in a page's text.

    A word that is mostly in links doesn't count, as link lists repeat words too.
    """
    if repeats := list(stuffed_words(text, evidence.document.title, times)):
        linked = link_graph.link_text(evidence.db, evidence.page.id).lower()
        return next((repeat for repeat in repeats if linked.count(repeat.word) * 2 < repeat.times), None)
    return None


def _stuffed_keywords(document: Document) -> Repeat | None:
    """Find stuffing in the meta keywords.

    Honest tags such as "oak table, pine table" repeat a word too, so the tags themselves must repeat, or the word must
    occur far more often.
    """
    tags = [tag.strip() for tag in re.split(r"[,;，、]", document.keywords.lower())]
    tags_repeat = len(set(tags)) * 2 < len(tags)
    for repeat in overused(document.keywords, TIMES_IN_KEYWORDS):
        if tags_repeat or repeat.times > 2 * len(tags) or repeat.times >= 3 * TIMES_IN_KEYWORDS:
            return repeat
    return None
