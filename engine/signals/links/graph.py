"""The link graph of some sites. Its pages are arrays in memory, and its links are read from a file in batches.

So memory follows the number of pages, however many links each has.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

# `via` is the same for all links from one site to one target. It is the target itself within a site.
LINK = np.dtype([("source", np.int32), ("via", np.int32), ("main", bool), ("new", bool)])


def batch_size(pages: int) -> int:
    """How many links to handle at once, so that they take a small part of the graph's memory."""
    return min(max(pages // 4, 2000), 100_000)


class ArrayFile:
    """A long array that is kept in a file."""

    def __init__(self, file: IO[bytes], dtype: np.dtype) -> None:
        self._file, self._dtype = file, dtype
        self.length = 0

    def append(self, values: np.ndarray) -> None:
        self._file.seek(self.length * self._dtype.itemsize)
        self._file.write(values.data)
        self.length += len(values)

    def read(self, start: int, count: int) -> np.ndarray:
        self._file.seek(start * self._dtype.itemsize)
        return np.frombuffer(self._file.read(count * self._dtype.itemsize), self._dtype)

    def batches(self, size: int) -> Iterator[np.ndarray]:
        return (self.read(start, size) for start in range(0, self.length, size))


@dataclass(frozen=True, slots=True)
class Links:
    """Some links, as arrays of one length."""

    source: np.ndarray
    target: np.ndarray
    via: np.ndarray
    main: np.ndarray  # it is in the main text
    new: np.ndarray


@dataclass(slots=True)
class Graph:
    """URLs are numbered from 0. Links are sorted by source, with at most one for each source and target."""

    site: np.ndarray  # of each URL, numbered from 0
    is_short: np.ndarray
    credited: np.ndarray  # the page that links to the URL count for, or -1
    first_link: np.ndarray  # where each URL's links begin in the file; it ends with their number
    file: ArrayFile

    def __len__(self) -> int:
        return len(self.site)

    def links(self) -> Iterator[Links]:
        return map(self._unpack, self.file.batches(batch_size(len(self))))

    def links_of(self, page: int) -> Links:
        start, end = self.first_link[page : page + 2].tolist()
        return self._unpack(self.file.read(start, end - start))

    def _unpack(self, stored: np.ndarray) -> Links:
        return Links(stored["source"], self.credited[stored["via"]], stored["via"], stored["main"], stored["new"])


def count_into(counts: np.ndarray, indexes: np.ndarray) -> None:
    """Add 1 for each index. Unlike `bincount`, this makes no second array of the graph's size."""
    np.add.at(counts, indexes, counts.dtype.type(1))
