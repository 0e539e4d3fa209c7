"""Writing to one embedded index."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tantivy import Index

from engine.errors import Unavailable
from engine.index.document import IndexDocument
from engine.index.embedded.schema import encode

# One indexing thread is about as fast as the Python that feeds it, and leaves fewer segments to merge.
THREADS = 1
SEGMENT_BYTES = 96_000_000
# tantivy queues up to 10,000 documents of any size for that thread, and only a commit waits for it to catch up.
MOST_UNCOMMITTED = 5000


class EmbeddedWriter:
    def __init__(self, index: Index, folder: Path, *, empty: bool) -> None:
        self._writer = index.writer(SEGMENT_BYTES, THREADS)
        self._folder = folder
        self._uncommitted = 0
        # Each deletion stays in memory and is tried on every segment, so a new index gets only those that it needs.
        self._written: set[int] | None = set() if empty else None

    def write(self, documents: Sequence[IndexDocument], deletions: Sequence[int]) -> dict[int, str]:
        if self._uncommitted >= MOST_UNCOMMITTED:
            self.commit()
        self._uncommitted += len(documents) + len(deletions)
        rejected = {}
        with explained(self._folder):
            for page_id in deletions:
                self._writer.delete_documents_by_term("id", page_id)
            for document in documents:
                if self._written is None or document.id in self._written:
                    self._writer.delete_documents_by_term("id", document.id)
                else:
                    self._written.add(document.id)
                try:
                    encoded = encode(document)
                except (ValueError, OverflowError) as error:
                    rejected[document.id] = str(error)
                else:
                    self._writer.add_document(encoded)
        return rejected

    def commit(self) -> None:
        if self._uncommitted:
            with explained(self._folder):
                self._writer.commit()
            self._uncommitted = 0

    def close(self) -> None:
        # A merge that fails, as on a full disk, leaves the last commit as it was.
        with suppress(ValueError):
            self._writer.wait_merging_threads()


@contextmanager
def explained(folder: Path, action: str = "write") -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise Unavailable(f"Can't {action} the index in {folder}: {error}.") from None
