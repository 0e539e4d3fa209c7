"""Lets a loop over many pages use a second core, by handing a part of its work to a worker process."""

import os
import select
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from engine.workers.process import frame, launch, read_message

T = TypeVar("T")
R = TypeVar("R")


class SecondProcess:
    """Applies functions with no side effects to batches of items, in a worker or else in this process.

    The worker only saves time. While it is starting, and if it fails in any way, this process does the work.
    """

    def __init__(self, module: str, *, start: bool) -> None:
        """The worker begins by importing `module`. Without `start` there is none, as suits a little work."""
        self._greeted = False
        self._worker = None
        if start and (os.cpu_count() or 1) > 1:
            with suppress(OSError):
                self._worker = launch(module)

    def submit(self, function: Callable[[T], R], items: Sequence[T]) -> Callable[[], list[R]]:
        """Start on these items. The returned function gives their results, and must be called before the next batch."""
        here = partial(_apply, function, items)
        try:
            if items and self._worker and self._is_ready():
                self._worker.channel.sendall(frame(here))
                return partial(self._results, here)
        except (OSError, EOFError):
            self.close()
        return here

    def map(self, function: Callable[[T], R], items: Sequence[T], cost: Callable[[T], int]) -> list[R]:
        """The results for all items, in their order. The two processes get shares of about the same cost."""
        ours: list[int] = []
        theirs: list[int] = []
        excess = 0
        for weight, place in sorted(((cost(item), place) for place, item in enumerate(items)), reverse=True):
            (theirs if excess > 0 else ours).append(place)
            excess += -weight if excess > 0 else weight
        pending = self.submit(function, [items[place] for place in theirs])
        results = {place: function(items[place]) for place in ours}
        results.update(zip(theirs, pending(), strict=True))
        return [results[place] for place in range(len(items))]

    def close(self) -> None:
        if self._worker:
            self._worker.stop()
            self._worker = None

    def _is_ready(self) -> bool:
        assert self._worker is not None
        if not self._greeted:
            poll = select.poll()
            poll.register(self._worker.channel, select.POLLIN)
            if poll.poll(0):
                self._receive()
                self._greeted = True
        return self._greeted

    def _results(self, here: Callable[[], list[R]]) -> list[R]:
        try:
            results: list[R] = self._receive()
        except (OSError, EOFError):
            self.close()
            return here()
        return results

    def _receive(self) -> Any:
        assert self._worker is not None
        # Nothing follows an answer until the next batch is sent, so the buffer can't swallow another's beginning.
        with self._worker.channel.makefile("rb") as answers:
            return read_message(answers)


def _apply(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return [function(item) for item in items]
