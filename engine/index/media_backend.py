"""Keeps the images and other files that only stand inside pages in an index of their own.

BM25 compares a page with all the documents of its index. Thousands of captions among them would make every page look
long and every word look rare. The second index is made when the first such file is written.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from engine.errors import BrokenIndex
from engine.index.backend import Backend, Reader, Writer
from engine.index.document import IndexDocument
from engine.index.media_reader import ReaderWithMedia


class BackendWithMedia:
    def __init__(self, pages: Backend, media: Backend) -> None:
        self._pages, self._media = pages, media

    def identity(self) -> str | None:
        try:
            self._media.reader()
        except BrokenIndex:
            return None
        return self._pages.identity()

    def commits(self) -> dict[str, int]:
        return self._pages.commits() | self._media.commits()

    @contextmanager
    def writer(self, pages: int = 0) -> Iterator[Writer]:
        with self._pages.writer(pages) as page_writer, ExitStack() as stack:
            yield _SortingWriter(
                page_writer, lambda: stack.enter_context(self._media.writer()), self._has_media(), is_live=True
            )

    @contextmanager
    def rebuild(self, pages: int = 0) -> Iterator[Writer]:
        with self._pages.rebuild(pages) as page_writer, ExitStack() as stack:
            yield _SortingWriter(
                page_writer, lambda: stack.enter_context(self._media.rebuild()), self._has_media(), is_live=False
            )

    def restrict(self, page_ids: Sequence[int], groups: Mapping[int, Sequence[str]]) -> None:
        self._pages.restrict(page_ids, groups)
        self._media.restrict(page_ids, groups)

    def reader(self, generation: str | None = None) -> Reader | None:
        pages = self._pages.reader(generation)
        return pages and ReaderWithMedia(pages, lambda: self._media.reader(generation))

    def verify(self) -> None:
        self._pages.verify()
        self._media.verify()

    def count(self) -> int:
        return self._pages.count() + self._media.count()

    def stale(self) -> int:
        return self._pages.stale() + self._media.stale()

    def describe(self) -> str:
        return self._pages.describe()

    def close(self) -> None:
        self._pages.close()
        self._media.close()

    def _has_media(self) -> bool:
        try:
            return self._media.reader() is not None
        except BrokenIndex:
            return True


class _SortingWriter:
    """Writes each document to the index that it belongs in."""

    def __init__(self, pages: Writer, open_media: Callable[[], Writer], has_media: bool, is_live: bool) -> None:
        self._pages, self._open_media, self._is_live = pages, open_media, is_live
        self._media = open_media() if has_media else None

    def write(self, documents: Sequence[IndexDocument], deletions: Sequence[int]) -> dict[int, str]:
        pages, media = ([one for one in documents if one.embedded == embedded] for embedded in (False, True))
        if media and not self._media:
            self._media = self._open_media()
        rejected = self._pages.write(pages, [*deletions, *self._moved(media)])
        return rejected | (self._media.write(media, [*deletions, *self._moved(pages)]) if self._media else {})

    def commit(self) -> None:
        self._pages.commit()
        if self._media:
            self._media.commit()

    def _moved(self, documents: list[IndexDocument]) -> list[int]:
        """The ids to delete from the other index.

        A file moves between the two when it gets its first link or loses its last.
        """
        return [document.id for document in documents] if self._is_live else []
