"""Lets a loop over many pages use a second core, by handing a part of its work to a worker process."""

import os
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from engine.workers.process import WorkerProcess, frame, import_modules, launch, read_message

T = TypeVar("T")
R = TypeVar("R")

# A cost of 1 is the work of tokenising one character. A part of this size takes about 20 ms.
_PART_COST = 400_000
_PARTS_SENT = 3  # at a time, so that the worker has the next one at hand
_BATCHES_AHEAD = 8


@dataclass(slots=True, eq=False)
class _Part:
    call: Callable[[], list[Any]]
    answer: Future[list[Any]] | None = None  # the worker's
    results: list[Any] | None = None  # where this process has made the call

    def take_back(self) -> bool:
        """Take it out of the worker's queue. Returns False if it has been sent."""
        return self.answer is not None and self.answer.cancel()

    def do_here(self) -> list[Any]:
        self.results = self.call()
        return self.results


class SecondProcess:
    """Applies functions with no side effects to batches of items, partly here and partly in a worker.

    The worker only saves time. Until it is started and ready, and if it fails in any way, this process does it all.
    """

    def __init__(self) -> None:
        self._worker: WorkerProcess | None = None
        self._started = False
        self._ready: Future[None] | None = None
        self._callers = ThreadPoolExecutor(_PARTS_SENT, "second-process")
        self._sending, self._receiving = threading.Lock(), threading.Lock()
        self._queued: deque[_Part] = deque()

    def start(self, *modules: str) -> None:
        """Have the worker import these modules. It is started first, unless it has been or there is only one core."""
        if not self._started and (os.cpu_count() or 1) > 1:
            with suppress(OSError):
                self._worker = launch(modules)
                self._ready = self._callers.submit(read_message, self._worker.channel)
        elif self._is_ready():
            self._ready = self._submit(partial(import_modules, modules))
        self._started = True

    def map(self, function: Callable[[T], R], items: Sequence[T], cost: Callable[[T], int]) -> Callable[[], list[R]]:
        """Queue the items for the worker. The returned function gives all results, in order.

        The caller may do other work before it asks for them, such as reading the next batch. While it then waits, it
        takes work from the end of the queue, so both processes stay busy.
        """
        parts = [_Part(partial(_apply, function, some)) for some in _divided(items, cost)]
        for part in parts:
            if self._is_ready():
                part.answer = self._submit(part.call)
                self._queued.append(part)
            else:
                part.do_here()
        return lambda: [result for part in parts for result in self._results(part)]

    def map_ahead(
        self, function: Callable[[T], R], batches: Iterable[Sequence[T]], cost: Callable[[T], int]
    ) -> Iterator[list[R]]:
        """The results of each batch. The next few are queued first, so the worker goes on while the caller is busy."""
        begun: deque[Callable[[], list[R]]] = deque()
        for batch in batches:
            begun.append(self.map(function, batch, cost))
            if len(begun) > _BATCHES_AHEAD:
                yield begun.popleft()()
        while begun:
            yield begun.popleft()()

    def close(self) -> None:
        if self._worker:
            self._worker.process.kill()  # which wakes the threads that wait for it
            self._callers.shutdown(cancel_futures=True)
            self._worker.stop()
            self._worker = self._ready = None

    def _is_ready(self) -> bool:
        return self._ready is not None and self._ready.done() and not self._ready.exception()

    def _results(self, part: _Part) -> list[Any]:
        while part.answer and not part.answer.done() and self._queued and self._queued[-1].take_back():
            self._queued.pop().do_here()
        if part in self._queued:
            self._queued.remove(part)
        if part.results is not None:
            return part.results
        if part.answer and not part.answer.cancelled() and not part.answer.exception():
            return part.answer.result()
        self.close()
        return part.do_here()

    def _submit(self, call: Callable[[], R]) -> Future[R]:
        assert self._worker is not None
        return self._callers.submit(self._call, self._worker.channel, call)

    def _call(self, channel: socket.socket, call: Callable[[], R]) -> Any:
        message = frame(call)
        # Answers come in the order of the calls, so a thread takes its turn to read before another may send.
        with self._sending:
            channel.sendall(message)
            self._receiving.acquire()
        try:
            return read_message(channel)
        finally:
            self._receiving.release()


_shared: ContextVar[SecondProcess | None] = ContextVar("second_process", default=None)


@contextmanager
def second_process() -> Iterator[SecondProcess]:
    """A `SecondProcess` for this block. Blocks within it get the same one, so a worker is started only once."""
    if second := _shared.get():
        yield second
        return
    with closing(SecondProcess()) as second:
        token = _shared.set(second)
        try:
            yield second
        finally:
            _shared.reset(token)


def _apply(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return [function(item) for item in items]


def _divided(items: Sequence[T], cost: Callable[[T], int]) -> Iterator[Sequence[T]]:
    start = total = 0
    for end, item in enumerate(items, 1):
        total += cost(item)
        if total >= _PART_COST or end == len(items):
            yield items[start:end]
            start, total = end, 0
