"""Embeds the passages that wait for vectors. Each batch is one transaction, so the work can stop at any point."""

import random
import time
from collections.abc import Callable, Iterator
from functools import cache, partial

from engine.errors import TextRefused, Unavailable
from engine.index.ranking_profile import load_profile
from engine.index.sync.compose import Composer
from engine.index.vectors.model_choice import ModelChoice, ModelName
from engine.index.vectors.model_loading import open_model
from engine.index.vectors.page_passages import QueuedPassage, queued_passages
from engine.index.vectors.quantization import quantize
from engine.store.database import Store, chunks
from engine.store.indexing import vectors
from engine.store.indexing.vectors import PagesToEmbed, WaitingPassage
from engine.store.signals import page_signals
from engine.store.signals.page_signals import PageSignals

BATCH = 32
_PROBE = "Is this model ready?"

# Workers pick one of the next few batches by chance, so that several of them seldom embed the same one.
_BATCHES_AHEAD = 8

CutPage = tuple[PageSignals, list[QueuedPassage]]


class EmbeddingQueue:
    def __init__(self, store: Store, choice: ModelChoice, wanted: Callable[[], PagesToEmbed]) -> None:
        """Set up the queue for the chosen models.

        `wanted` says which pages to embed. It is asked before each batch, since a site may become private meanwhile.
        """
        self._store, self._choice, self._wanted = store, choice, wanted
        self._prior = load_profile(store.settings).prior
        self._open = cache(partial(open_model, store.settings))
        self._failures: dict[ModelName, Unavailable] = {}
        self.refused = 0  # the number of texts that the embedding server has refused

    def prepare(self) -> int:
        """Queue the passages of new and changed pages. Returns the number of passages that now wait."""
        # A model must work before the queue is touched, or a mistyped name would erase the vectors of the last one.
        if not any(self._vectors(model, [_PROBE]) for model in self._choice.models):
            self._raise_failure()
        return self._cut_changed_pages()

    def embed(self) -> Iterator[int]:
        """Embed until the queue is empty, and yield the size of each batch. If one model fails, the other goes on."""
        while batch := self._next_batch() or (self._cut_changed_pages() and self._next_batch()):
            pages = self._cut(sorted({passage.page_id for passage in batch}))
            texts = {queued.stored.text_hash: queued.text for _, found in pages for queued in found}
            if changed := {passage.page_id for passage in batch if passage.text_hash not in texts}:
                self._queue([(row, found) for row, found in pages if row.page_id in changed])
            done: dict[int, bytes | None] = {}
            for model in self._choice.models:
                if hashes := list({one.text_hash for one in batch if one.model == model.id} & texts.keys()):
                    done.update(zip(hashes, self._vectors(model, [texts[one] for one in hashes]), strict=False))
            with self._store.write() as db:
                saved = vectors.save_vectors(db, {one: vector for one, vector in done.items() if vector})
                if refused := [one for one, vector in done.items() if not vector]:
                    vectors.set_aside(db, refused)
            self.refused += len(refused)
            yield saved
        self._raise_failure()

    def _vectors(self, model: ModelName, texts: list[str]) -> list[bytes | None]:
        """Embed texts with one model. A text that it refuses gets None.

        If the model fails, this returns an empty list, and the model is not used again.
        """
        try:
            return self._accepted_vectors(model, texts)
        except Unavailable as error:
            self._failures[model] = error
            return []

    def _accepted_vectors(self, model: ModelName, texts: list[str]) -> list[bytes | None]:
        """Embed texts, and halve a batch that is refused until the texts at fault are found."""
        try:
            return [vector.tobytes() for vector in quantize(self._open(model).embed_passages(texts))]
        except TextRefused:
            if half := len(texts) // 2:
                return self._accepted_vectors(model, texts[:half]) + self._accepted_vectors(model, texts[half:])
        self._open(model).embed_passages([_PROBE])  # if this fails too, the fault is the server's
        return [None]

    def _raise_failure(self) -> None:
        for error in self._failures.values():
            raise Unavailable(f"{error} Pages that have no vectors are searched by their words.")

    def _cut_changed_pages(self) -> int:
        with self._store.read() as db:
            page_ids = vectors.uncut_pages(db, self._wanted())
        for chunk in chunks(page_ids, 100):
            self._queue(self._cut(chunk))
        with self._store.read() as db:
            return vectors.count_waiting_passages(db, self._wanted())

    def _next_batch(self) -> list[WaitingPassage]:
        working = [model.id for model in self._choice.models if model not in self._failures]
        with self._store.read() as db:
            waiting = vectors.next_waiting(db, self._wanted(), working, BATCH * _BATCHES_AHEAD)
        return random.choice(list(chunks(waiting, BATCH))) if waiting else []

    def _cut(self, page_ids: list[int]) -> list[CutPage]:
        with self._store.read() as db:
            rows = page_signals.by_ids(db, page_ids)
            pages = (one.document for one in Composer(self._prior, time.time()).compose(db, rows))
            cut = {page.id: queued_passages(page, rows[page.id].authority or 0, self._choice) for page in pages}
        return [(row, cut.get(page_id, [])) for page_id, row in rows.items()]

    def _queue(self, pages: list[CutPage]) -> None:
        stored = [(row, [queued.stored for queued in found]) for row, found in pages]
        with self._store.write() as db:
            vectors.replace_passages(db, self._choice.id, stored)
