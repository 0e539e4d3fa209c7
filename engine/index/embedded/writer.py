"""Writing to one embedded index."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from tantivy import Document, Index

from engine.errors import Unavailable
from engine.index.document import IndexDocument
from engine.index.embedded.schema import SCHEMA, encode
from engine.workers.second_process import SecondProcess

SEGMENT_BYTES = 128_000_000
# With fewer pages, starting a process to share the tokenising costs more than it saves.
FEWEST_FOR_TWO_PROCESSES = 400

_CHARACTERS_PER_EMPTY_PAGE = 3000  # a page's other fields cost about as much to encode as this much text


class _Batch(NamedTuple):
    documents: Sequence[IndexDocument]
    deletions: Sequence[int]
    encoded: Callable[[], list[dict[str, Any] | Exception]]


_NO_BATCH = _Batch((), (), list)


class EmbeddedWriter:
    def __init__(self, index: Index, folder: Path, pages: int, encoder: SecondProcess, *, empty: bool) -> None:
        # One thread keeps up with the pages, and makes the fewest segments. More would share pages out by chance, and
        # the score of three words near each other depends a little on what else their segment holds.
        self._writer = index.writer(SEGMENT_BYTES, 1)
        self._folder = folder
        self._pending = False
        # Each deletion stays in memory and is tried on every segment, so a new index gets only those that it needs.
        self._written: set[int] | None = set() if empty else None
        self._encoder = encoder
        self._unadded = _NO_BATCH
        self._is_large = pages >= FEWEST_FOR_TWO_PROCESSES
        if self._is_large:
            self._encoder.start(__name__)

    def write(self, documents: Sequence[IndexDocument], deletions: Sequence[int]) -> dict[int, str]:
        self._pending |= bool(documents or deletions)
        # Many pages are added one call later, so that the second process encodes them while the caller composes more.
        earlier = self._unadded
        self._unadded = _Batch(documents, deletions, self._encoder.map(_encoded, documents, _cost))
        rejected = self._add(earlier)
        if not (documents and self._is_large):
            rejected |= self._add(self._unadded)
            self._unadded = _NO_BATCH
        return rejected

    def commit(self) -> None:
        self.write([], [])
        if self._pending:
            with explained(self._folder):
                self._writer.commit()
            self._pending = False

    def close(self) -> None:
        # A merge that fails, as on a full disk, leaves the last commit as it was.
        with suppress(ValueError):
            self._writer.wait_merging_threads()

    def _add(self, batch: _Batch) -> dict[int, str]:
        rejected, encoded = {}, batch.encoded()
        with explained(self._folder):
            for page_id in batch.deletions:
                self._writer.delete_documents_by_term("id", page_id)
            for document, values in zip(batch.documents, encoded, strict=True):
                if self._written is None or document.id in self._written:
                    self._writer.delete_documents_by_term("id", document.id)
                else:
                    self._written.add(document.id)
                try:
                    if isinstance(values, Exception):
                        raise values
                    converted = Document.from_dict(values, SCHEMA)
                except (ValueError, OverflowError) as error:
                    rejected[document.id] = str(error)
                else:
                    self._writer.add_document(converted)
        return rejected


def _encoded(document: IndexDocument) -> dict[str, Any] | Exception:
    try:
        return encode(document)
    except (ValueError, OverflowError) as error:
        return error


def _cost(document: IndexDocument) -> int:
    # Short values, such as headings, cost more for each character than running text does.
    values = len(document.anchors) + len(document.headings) + len(document.emphasis)
    return _CHARACTERS_PER_EMPTY_PAGE + len(document.body) + len(document.side_text) + 40 * values


@contextmanager
def explained(folder: Path, action: str = "write") -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise Unavailable(f"Can't {action} the index in {folder}: {error}.") from None
