"""Runs calls beside the calling thread. It suits those that wait for a server, or for native code."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, partial
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")

_threads = ThreadPoolExecutor(thread_name_prefix="ahead")


@contextmanager
def ahead(call: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Start a call, and give a function that gives its result. The call runs at most once, and within the block."""
    try:
        future = _threads.submit(call)
    except RuntimeError:  # the pool closes when the main thread ends, though a program's other threads may go on
        future = Future()
    try:
        # What no thread has begun is done here, so a call may start others even when all threads are taken.
        yield cache(lambda: call() if future.cancel() else future.result())
    finally:
        if not future.cancel():
            future.exception()  # waits for it


def each(
    call: Callable[[A], T],
    items: Sequence[A],
    start: Callable[[Callable[[], T]], AbstractContextManager[Callable[[], T]]] = ahead,
) -> list[T]:
    """The call's result for each of a few items. The first is done here, and `start` starts the others."""
    with ExitStack() as stack:
        others = [stack.enter_context(start(partial(call, item))) for item in items[1:]]
        return [*map(call, items[:1]), *(result() for result in others)]
