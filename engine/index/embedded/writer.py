"""Writing to one embedded index."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tantivy import Index

from engine.errors import Unavailable
from engine.index.document import IndexDocument
from engine.index.embedded.schema import encode

# Indexing a page costs more than composing it, so with one thread tantivy's queue of 10,000 documents would fill up.
# But threads share pages out by chance, and the score of three words near each other depends a little on what else
# their segment holds. So what fits one segment gets one thread, and ranks the same every time.
MOST_FOR_ONE_THREAD = 5000
# Of all threads together. Eight segments are mapped at once when they merge, so small ones keep that peak low.
SEGMENT_BYTES = 128_000_000


class EmbeddedWriter:
    def __init__(self, index: Index, folder: Path, pages: int, *, empty: bool) -> None:
        self._writer = index.writer(SEGMENT_BYTES, 1 if pages <= MOST_FOR_ONE_THREAD else 2)
        self._folder = folder
        self._pending = False
        # Each deletion stays in memory and is tried on every segment, so a new index gets only those that it needs.
        self._written: set[int] | None = set() if empty else None

    def write(self, documents: Sequence[IndexDocument], deletions: Sequence[int]) -> dict[int, str]:
        self._pending |= bool(documents or deletions)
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
        if self._pending:
            with explained(self._folder):
                self._writer.commit()
            self._pending = False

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
