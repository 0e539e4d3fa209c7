"""The embedded index's folders. The file `live` names the one in use, and a rebuild ends by replacing that file."""

import json
import os
import re
import shutil
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from io import FileIO
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, TypeVar

from engine.errors import BrokenIndex, Unavailable
from engine.index.embedded import segment_files
from engine.index.embedded.reader import EmbeddedReader
from engine.index.embedded.schema import open_index
from engine.index.embedded.segment_files import META_FILE, SegmentFile
from engine.index.embedded.writer import EmbeddedWriter, explained
from engine.index.fields.registry import LAYOUT
from engine.memory import paging_out
from engine.workers.second_process import second_process

_PREFIX = f"layout{LAYOUT}-"
_NAME = re.compile(r"layout\d+-\w+")
# Checking more would hold up a search or a small crawl. The rest is left to `verify`, which every server calls.
_VERIFIED_ON_OPENING_BYTES = 64 * 2**20
_FEWEST_MERGED = 20_000  # pages; a new index of fewer seldom has segments to merge, and so nothing to page out

T = TypeVar("T")


class _Commit(NamedTuple):
    folder: Path
    meta: bytes
    files: list[SegmentFile]


class EmbeddedBackend:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._open: tuple[_Commit, EmbeddedReader] | None = None

    def identity(self) -> str | None:
        try:
            return self._live() if self.reader() else None
        except Unavailable:
            return None

    def commits(self) -> dict[str, int]:
        return self._on_live_commit(lambda commit: {commit.folder.name: json.loads(commit.meta)["opstamp"]}) or {}

    @contextmanager
    def writer(self, pages: int = 0) -> Iterator[EmbeddedWriter]:
        with self._alone():
            if not (name := self.identity()):
                self._swap(name := self._create())
            with self._writing(name, pages) as writer:
                yield writer

    @contextmanager
    def rebuild(self, pages: int = 0) -> Iterator[EmbeddedWriter]:
        with self._alone():
            try:
                name = self._create()
                freeing = paging_out(self._folder / name) if pages > _FEWEST_MERGED else nullcontext()
                with freeing, self._writing(name, pages, empty=True) as writer:
                    yield writer
                self._swap(name)
            finally:
                self._sweep()

    def restrict(self, page_ids: Sequence[int], groups: Mapping[int, Sequence[str]]) -> None:
        """Nothing to do: only Orbweave reads this index, and each of its searches asks the store."""

    def reader(self, generation: str | None = None) -> EmbeddedReader | None:
        """A reader of the latest commit, or None if there is no index.

        The generation is not needed, since the files show each new commit.
        """
        if (opened := self._open) and self._is_live(opened[0]):
            return opened[1]
        with self._lock:
            return self._on_live_commit(self._reader_of)

    def verify(self) -> None:
        self._on_live_commit(_verify_all)

    def count(self) -> int:
        return self._documents()[0]

    def stale(self) -> int:
        return self._documents()[1]

    def describe(self) -> str:
        return f"embedded index in {self._folder}"

    def close(self) -> None:
        self._open = None

    def _documents(self) -> tuple[int, int]:
        """The number of live documents, and the number of deleted ones."""
        name = self.identity()
        with explained(self._folder, "read"):
            segments = json.loads((self._folder / name / META_FILE).read_bytes())["segments"] if name else []
        deleted = sum(segment["deletes"]["num_deleted_docs"] for segment in segments if segment.get("deletes"))
        return sum(segment["max_doc"] for segment in segments) - deleted, deleted

    def _live(self) -> str | None:
        with explained(self._folder, "read"), suppress(FileNotFoundError):
            return (self._folder / "live").read_text(errors="replace")
        return None

    def _is_live(self, commit: _Commit) -> bool:
        """Whether a commit is still the latest, and its files are unchanged. Every search asks this."""
        try:
            return (
                _content(f"{self._folder}/live") == commit.folder.name.encode()
                and _content(f"{commit.folder}/{META_FILE}") == commit.meta
                and segment_files.are_unchanged(commit.files)
            )
        except OSError:
            return False

    def _on_live_commit(self, action: Callable[[_Commit], T]) -> T | None:
        """Run an action on the latest commit, and again if a writer removes that commit's files meanwhile."""
        while (name := self._live()) is not None:
            if not _NAME.fullmatch(name):
                raise BrokenIndex("damaged", f"{self._folder / 'live'} names no index")
            if not name.startswith(_PREFIX):
                raise BrokenIndex("outdated", "another release of Orbweave built it")
            folder = self._folder / name
            meta = _read_meta(folder)
            try:
                return action(_Commit(folder, meta, segment_files.of_commit(folder, meta)))
            except (OSError, ValueError) as error:
                if (self._live(), _read_meta(folder)) == (name, meta):
                    raise BrokenIndex("damaged", str(error)) from None
        return None

    def _reader_of(self, commit: _Commit) -> EmbeddedReader:
        # A file that has changed under an open reader is a new commit here, so it is checked before it is read.
        if not self._open or self._open[0] != commit:
            _verify_some(commit)
            with segment_files.lockable(commit.folder) as folder:
                self._open = commit, EmbeddedReader(open_index(str(folder)).searcher())
        return self._open[1]

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Lock the index against other writers. The operating system frees the lock if this process dies."""
        from filelock import FileLock

        with explained(self._folder):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self._folder / "write.lock", thread_local=False)
            lock.acquire()
        try:
            self._sweep()
            yield
        finally:
            lock.release()

    @contextmanager
    def _writing(self, name: str, pages: int, *, empty: bool = False) -> Iterator[EmbeddedWriter]:
        with second_process() as encoder:
            with explained(self._folder):
                writer = EmbeddedWriter(open_index(str(self._folder / name)), self._folder, pages, encoder, empty=empty)
            with closing(writer):
                yield writer
                writer.commit()

    def _create(self) -> str:
        name = _PREFIX + uuid.uuid4().hex
        with explained(self._folder):
            (self._folder / name).mkdir()
            open_index(str(self._folder / name))
        return name

    def _swap(self, name: str) -> None:
        draft = self._folder / "live.new"
        with explained(self._folder):
            with draft.open("w") as file:
                file.write(name)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._folder / "live")

    def _sweep(self) -> None:
        """Remove the indexes that were replaced, or whose rebuild was cut short."""
        live = self._live()
        for path in self._folder.glob("layout*-*"):
            if path.name != live:
                shutil.rmtree(path, ignore_errors=True)


def _read_meta(folder: Path) -> bytes:
    """The content of the index's meta file, or empty if the file is missing."""
    with explained(folder, "read"), suppress(FileNotFoundError):
        return (folder / META_FILE).read_bytes()
    return b""


def _content(path: str) -> bytes:
    with FileIO(path) as file:
        return file.readall()


def _verify_some(commit: _Commit) -> None:
    """Check the smallest files, and any that something has written to since the commit."""
    files = sorted(commit.files, key=lambda file: file.size)
    committed_ns = (commit.folder / META_FILE).stat().st_mtime_ns
    for file, total in zip(files, accumulate(file.size for file in files), strict=True):
        if total <= _VERIFIED_ON_OPENING_BYTES or file.modified_ns > committed_ns:
            segment_files.verify(file)


def _verify_all(commit: _Commit) -> None:
    for file in commit.files:
        segment_files.verify(file)
