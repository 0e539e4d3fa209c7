"""Fills a new index of the cluster, which analyses one batch of pages while the next is composed and sent.

The live index is never written this way. There, a batch under way would delay the hiding of a page.
"""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from engine.index.cluster.writer import ClusterWriter
from engine.index.document import IndexDocument


class _Batch(NamedTuple):
    page_ids: set[int]
    rejected: Future[dict[int, str]]


class OverlappingWriter:
    def __init__(self, writer: ClusterWriter) -> None:
        self._writer, self._threads = writer, ThreadPoolExecutor(2, "bulk")
        self._last: _Batch | None = None

    def write(self, documents: Sequence[IndexDocument], deletions: Sequence[int]) -> dict[int, str]:
        earlier, page_ids = self._last, {*(document.id for document in documents), *deletions}
        if earlier and not page_ids.isdisjoint(earlier.page_ids):
            self.wait()  # or a page's older version could arrive last
        self._last = _Batch(page_ids, self._threads.submit(self._writer.write, documents, deletions))
        rejected = earlier.rejected.result() if earlier else {}
        if not documents:
            rejected, self._last = rejected | self._last.rejected.result(), None
        return rejected

    def wait(self) -> None:
        """Return once the cluster has all the batches."""
        if self._last:
            self._last.rejected.result()

    def commit(self) -> None:
        self.wait()
        self._writer.commit()

    def close(self) -> None:
        self._threads.shutdown(wait=False)
