"""Which passages of a page are embedded, by which model, and how soon."""

from itertools import islice
from typing import NamedTuple

from engine.index.document import IndexDocument
from engine.index.passages import Passage, cut_passages
from engine.index.vectors.model_choice import ModelChoice
from engine.store.indexing.vectors import StoredPassage
from engine.urls import fingerprint

MOST_PASSAGES = 2000  # of one page
# A page's first passages say what it is about, so every page's first 4 come before any page's next 28.
ROUNDS = (4, 32)


class QueuedPassage(NamedTuple):
    stored: StoredPassage
    text: str  # what the model is given


def queued_passages(page: IndexDocument, authority: float, choice: ModelChoice) -> list[QueuedPassage]:
    if page.embedded:
        return []
    passages = list(islice(cut_passages(page.body, page.outline, page.sections), MOST_PASSAGES)) or [Passage(0, 0, ())]
    by_model = {choice.general: passages}
    if choice.english and (page.language or "").startswith("en"):
        # The first round is enough for a question in another language to find the page.
        by_model = {choice.english: passages, choice.general: passages[: ROUNDS[0]]}
    queued = []
    for model, chosen in by_model.items():
        for position, passage in enumerate(chosen):
            text = _with_context(page, passage)
            text_hash, priority = fingerprint(f"{model.id} {text}"), _priority(position, authority)
            queued.append(QueuedPassage(StoredPassage(model.id, position, *passage[:2], text_hash, priority), text))
    return queued


def _with_context(page: IndexDocument, passage: Passage) -> str:
    """The passage after its page's title and its heading, since it may not name its own subject."""
    text = page.body[passage.start : passage.end].strip()
    context = dict.fromkeys([page.title, *passage.headings[-1:]])
    return "\n".join([*(line for line in context if line not in text), text])


def _priority(position: int, authority: float) -> int:
    """A passage's place in the queue, lowest first.

    Early passages of a page come first, then pages with more authority.
    """
    rank = min(max(round(500 - 10 * authority), 0), 999)
    return 1000 * sum(position >= first for first in ROUNDS) + rank
