"""The files of a tantivy index: listing them, checking their checksums, and reading them from a read-only folder.

tantivy writes a checksum into each file, but never checks it. A damaged file gives wrong results, or a panic.
"""

import json
import os
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from engine.options import DAY

META_FILE = "meta.json"

_EXTENSIONS = ("fast", "fieldnorm", "idx", "pos", "store", "term")
_TRAILER = struct.Struct("<II")  # the length of the JSON footer before it, and a magic number
_MAGIC = 1337
_READ_BYTES = 2**20


class SegmentFile(NamedTuple):
    path: Path
    size: int
    modified_ns: int


def of_commit(folder: Path, meta: bytes) -> list[SegmentFile]:
    """The files that a meta.json lists. Raises OSError or ValueError if one is missing."""
    statuses = ((path, path.stat()) for path in _paths(folder, meta))
    return [SegmentFile(path, status.st_size, status.st_mtime_ns) for path, status in statuses]


def are_unchanged(files: list[SegmentFile]) -> bool:
    """Whether each file still has its size and its time. Raises OSError if one is missing."""
    for path, size, modified_ns in files:
        status = path.stat()
        if status.st_size != size or status.st_mtime_ns != modified_ns:
            return False
    return True


def verify(file: SegmentFile) -> None:
    """Check a file against its checksum, and raise ValueError if it is damaged.

    One that looks unchanged is read at most once a day.
    """
    if not _matches_checksum(file, int(time.time() // DAY)):
        raise ValueError(f"{file.path} doesn't match its checksum")


@contextmanager
def lockable(folder: Path) -> Iterator[Path]:
    """A path at which tantivy can open the folder.

    It needs a lock file even to read, so a read-only folder gets symlinks.
    """
    if all(os.access(path, os.W_OK) for path in (folder, *folder.glob(".*.lock"))):
        yield folder
        return
    with TemporaryDirectory(prefix="orbweave-index-") as scratch:
        for path in folder.iterdir():
            if path.suffix != ".lock":
                Path(scratch, path.name).symlink_to(path)
        yield Path(scratch)


@lru_cache(maxsize=4)
def _paths(folder: Path, meta: bytes) -> list[Path]:
    paths = []
    try:
        for segment in json.loads(meta)["segments"]:
            deletions = [f"{segment['deletes']['opstamp']}.del"] if segment["deletes"] else []
            paths += [folder / f"{segment['segment_id'].replace('-', '')}.{end}" for end in (*_EXTENSIONS, *deletions)]
    except (KeyError, TypeError, AttributeError, ValueError):
        raise ValueError(f"{folder / META_FILE} is missing, or lists no segments") from None
    return paths


@lru_cache(maxsize=2000)
def _matches_checksum(file: SegmentFile, _day: int) -> bool:
    with file.path.open("rb") as stream:
        try:
            stream.seek(max(file.size - _TRAILER.size, 0))
            footer_length, magic = _TRAILER.unpack(stream.read())
            length = file.size - _TRAILER.size - footer_length
            if magic != _MAGIC or length < 0:
                return False
            stream.seek(length)
            expected = json.loads(stream.read(footer_length))["crc"]
        except (struct.error, KeyError, TypeError, ValueError):
            return False
        stream.seek(0)
        checksum = 0
        for start in range(0, length, _READ_BYTES):
            checksum = zlib.crc32(stream.read(min(_READ_BYTES, length - start)), checksum)
    return checksum == expected
