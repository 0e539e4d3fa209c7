"""Keeping a long process small. These calls are glibc's, and do nothing elsewhere."""

import ctypes
import gc
from contextlib import suppress

_M_ARENA_MAX = -8


def share_arenas() -> None:
    """glibc reserves 64 MB for each thread, and the index has a dozen. Under `ulimit -v` that is fatal."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 3)


def give_back() -> None:
    """Return freed memory to the system, so that one stage's peak doesn't add to the next one's."""
    gc.collect()
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
