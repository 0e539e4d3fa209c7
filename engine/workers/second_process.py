"""Lets a loop over many pages use a second core, by handing a part of its work to a worker process."""

import os
import select
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from typing import TypeVar, cast

from engine.workers.process import WorkerProcess, frame, import_modules, launch, read_message

T = TypeVar("T")
R = TypeVar("R")

_SHARE_STEP = 0.03
_LEAST_SHARE = 0.2


class SecondProcess:
    """Applies functions with no side effects to batches of items, partly here and partly in a worker.

    The worker only saves time. Until it is started and ready, and if it fails in any way, this process does it all.
    """

    def __init__(self) -> None:
        self._worker: WorkerProcess | None = None
        self._started = self._greeted = False
        self._share = 0.7  # the worker's part of a batch
        self._outstanding: Callable[[], object] | None = None

    def start(self, *modules: str) -> None:
        """Have the worker import these modules. It is started first, unless it has been or there is only one core."""
        if not self._started and (os.cpu_count() or 1) > 1:
            with suppress(OSError):
                self._worker = launch(modules)
        elif self._greeted and self._send(partial(import_modules, modules)):
            self._greeted, self._outstanding = False, None
        self._started = True

    def map(self, function: Callable[[T], R], items: Sequence[T], cost: Callable[[T], int]) -> Callable[[], list[R]]:
        """Send a part of the items to the worker, and do the rest. The returned function gives all results, in order.

        The caller may do other work before it asks for them, such as reading the next batch. The worker's share
        follows from who had to wait for whom, so both stay busy.
        """
        results: dict[int, R] = {}
        while len(results) < len(items) and not self._is_ready():
            results[len(results)] = function(items[len(results)])
        places = self._workers_part({place: cost(items[place]) for place in range(len(results), len(items))})
        theirs = partial(_apply, function, [items[place] for place in places])
        if places and not self._send(theirs):
            places = []
        ours = set(range(len(results), len(items))).difference(places)
        results.update((place, function(items[place])) for place in sorted(ours))

        @cache
        def gathered() -> list[R]:
            if places:
                results.update(zip(places, self._answer(theirs), strict=True))
            return [results[place] for place in range(len(items))]

        if places:
            self._outstanding = gathered
        return gathered

    def close(self) -> None:
        if self._worker:
            self._worker.stop()
            self._worker = self._outstanding = None

    def _workers_part(self, costs: Mapping[int, int]) -> list[int]:
        """The places of the items that make up the worker's share of the cost."""
        places, left = [], self._share * sum(costs.values())
        for place in sorted(costs, key=costs.__getitem__, reverse=True):
            if costs[place] <= left:
                places.append(place)
                left -= costs[place]
        return places

    def _is_ready(self) -> bool:
        if self._worker and not self._greeted and self._has_answered():
            self._greeted = True
            self._answer(lambda: None)
        return self._worker is not None and self._greeted

    def _has_answered(self) -> bool:
        assert self._worker is not None
        poll = select.poll()
        poll.register(self._worker.channel, select.POLLIN)
        return bool(poll.poll(0))

    def _send(self, call: Callable[[], object]) -> bool:
        message = frame(call)
        if self._outstanding:
            self._outstanding()  # the worker reads no call until its last answer has been taken
        try:
            if self._worker:
                self._worker.channel.sendall(message)
        except OSError:
            self.close()
        return self._worker is not None

    def _answer(self, call: Callable[[], R]) -> R:
        """The worker's result for the call that it was sent. If it has died, the call is made here."""
        if self._worker:
            step = _SHARE_STEP if self._has_answered() else -_SHARE_STEP
            self._share = min(max(self._share + step, _LEAST_SHARE), 1)
            # Nothing follows an answer until the next batch is sent, so the buffer swallows no other message.
            with suppress(OSError, EOFError), self._worker.channel.makefile("rb") as answers:
                return cast(R, read_message(answers))
        self.close()
        return call()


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
