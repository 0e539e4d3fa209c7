"""Works off the passages that wait for vectors. Each batch is one transaction, so the work can stop at any point."""

import random
import time
from collections.abc import Callable, Iterator
from itertools import islice

from engine.index.document import IndexDocument
from engine.index.passages import Passage, cut_passages
from engine.index.ranking_profile import load_profile
from engine.index.sync.compose import Composer
from engine.index.vectors.model_choice import EmbeddingModel
from engine.index.vectors.quantization import quantize
from engine.store.database import Store, chunks
from engine.store.indexing import vectors
from engine.store.indexing.vectors import PagesToEmbed, StoredPassage
from engine.store.signals import page_signals
from engine.store.signals.page_signals import PageSignals
from engine.urls import fingerprint

MOST_PASSAGES = 2000  # of one page
BATCH = 32
# A page's first passages say what it is about, so every page's first 4 come before any page's next 28.
ROUNDS = (4, 32)

# Workers pick one of the next few batches by chance, so that several of them seldom embed the same one.
_BATCHES_AHEAD = 8


class EmbeddingQueue:
    def __init__(self, store: Store, wanted: Callable[[], PagesToEmbed]) -> None:
        """`wanted` is asked before each batch, since a site may become private meanwhile."""
        self._store, self._wanted, self._model = store, wanted, wanted().model
        self._prior = load_profile(store.settings).prior

    def cut_changed_pages(self) -> int:
        """Queue the passages of new and changed pages. Returns the number of passages that now wait."""
        with self._store.read() as db:
            page_ids = vectors.uncut_pages(db, self._wanted())
        for chunk in chunks(page_ids, 100):
            self._queue(self._read(chunk))
        with self._store.read() as db:
            return vectors.count_waiting_passages(db, self._wanted())

    def embed(self, model: EmbeddingModel) -> Iterator[int]:
        """Embed until nothing waits. Yields the number of passages that each batch gave a vector."""
        while batch := self._next_batch() or (self.cut_changed_pages() and self._next_batch()):
            pages = self._read(sorted({page_id for page_id, _ in batch}))
            texts = {self._hash(text): text for _, found in pages for _, text in found}
            if changed := {page_id for page_id, text_hash in batch if text_hash not in texts}:
                self._queue([(row, found) for row, found in pages if row.page_id in changed])
            if hashes := list({text_hash for _, text_hash in batch if text_hash in texts}):
                embedded = quantize(model.embed_passages([texts[text_hash] for text_hash in hashes]))
                with self._store.write() as db:
                    saved = vectors.save_vectors(db, dict(zip(hashes, map(bytes, embedded), strict=True)))
                yield saved

    def _next_batch(self) -> list[tuple[int, int]]:
        with self._store.read() as db:
            waiting = vectors.next_waiting(db, self._wanted(), BATCH * _BATCHES_AHEAD)
        return random.choice(list(chunks(waiting, BATCH))) if waiting else []

    def _read(self, page_ids: list[int]) -> list[tuple[PageSignals, list[tuple[Passage, str]]]]:
        """Each page's passages, with the text that the model is given for each."""
        with self._store.read() as db:
            rows = page_signals.by_ids(db, page_ids)
            composed = Composer(self._prior, time.time()).compose(db, rows)
            passages = {one.document.id: _passages(one.document) for one in composed}
        return [(row, passages.get(page_id, [])) for page_id, row in rows.items()]

    def _queue(self, pages: list[tuple[PageSignals, list[tuple[Passage, str]]]]) -> None:
        cut = [(row, [self._stored(row, at, *passage) for at, passage in enumerate(found)]) for row, found in pages]
        with self._store.write() as db:
            vectors.replace_passages(db, self._model, cut)

    def _stored(self, page: PageSignals, position: int, passage: Passage, text: str) -> StoredPassage:
        # Within a round, the pages that the link graph ranks highest come first.
        rank = min(max(round(500 - 10 * (page.authority or 0)), 0), 999)
        priority = 1000 * sum(position >= first for first in ROUNDS) + rank
        return StoredPassage(passage.start, passage.end, self._hash(text), priority)

    def _hash(self, text: str) -> int:
        return fingerprint(f"{self._model} {text}")


def _passages(page: IndexDocument) -> list[tuple[Passage, str]]:
    if page.embedded:
        return []
    passages = list(islice(cut_passages(page.body, page.outline, page.sections), MOST_PASSAGES))
    return [(passage, _with_context(page, passage)) for passage in passages or [Passage(0, 0, ())]]


def _with_context(page: IndexDocument, passage: Passage) -> str:
    """The passage after its page's title and its heading, since it may not name its own subject."""
    text = page.body[passage.start : passage.end].strip()
    context = dict.fromkeys([page.title, *passage.headings[-1:]])
    return "\n".join([*(line for line in context if line not in text), text])
