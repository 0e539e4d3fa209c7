"""Tunes a process's use of memory. The calls to glibc and Linux do nothing on other systems."""

import ctypes
import gc
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MADV_PAGEOUT = 21  # unlike MADV_DONTNEED, it loses nothing if the addresses have just been given to something else
_PAGE_OUT_SECONDS = 0.25


def share_arenas() -> None:
    """Limit glibc's memory arenas. It reserves 64 MB for each thread, which ends the process under `ulimit -v`."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 3)


def reuse_freed_memory() -> None:
    """Have glibc keep some freed memory. Otherwise it hands each page's back to the kernel, and faults it in again."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 32 * 2**20)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 8 * 2**20)


def collect_rarely() -> None:
    """Make the garbage collector run less often.

    Imports, links and rows make millions of objects and few cycles. By default it runs every 700 new objects.
    """
    gc.set_threshold(100_000, 10, 10)


def give_back() -> None:
    """Return freed memory to the system, so that one stage's peak doesn't add to the next one's."""
    gc.collect()
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def paging_out(folder: Path) -> Iterator[None]:
    """Keep freeing the pages that this process has read from mapped files in a folder, until the block ends.

    It is for files that are read once, as in a merge. They would otherwise stay in memory whole, and push others out.
    """
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(_PAGE_OUT_SECONDS):
            page_out(folder)

    threading.Thread(target=repeat, name="page-out", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def page_out(folder: Path) -> None:
    prefix = os.fsencode(folder.resolve()) + b"/"
    with suppress(FileNotFoundError):
        for line in Path("/proc/self/maps").read_bytes().splitlines():
            if prefix in line:
                start, end = (int(address, 16) for address in line.split()[0].split(b"-"))
                ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), _MADV_PAGEOUT)
