"""Parses crawled files in worker processes, so that a file that hangs or crashes its parser can't stop a crawl."""

import asyncio
import os
import pickle
import signal
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from engine.document import Document, Resource
from engine.errors import Unavailable
from engine.extract.extraction import extract_for_sending, unread
from engine.extract.interface import Unreadable
from engine.extract.links import links_from
from engine.workers.process import HEADER, frame, launch

T = TypeVar("T")

SECONDS_PER_FILE = 30.0
MEMORY_PER_WORKER = 2**30

_MAX_WORKERS = 4
_TASKS_IN_FLIGHT = 128  # for each worker, so that it never idles while the loop is busy elsewhere
_BACKLOG = 8  # tasks
# The crawler needs a core too. A worker that would share it costs more than it saves, unless a backlog lasts this long.
LASTING_SECONDS = 1.0
# The answers of a worker with a backlog are fetched after this long for each of its tasks. Taken one at a time, each
# would interrupt a worker, and the crawler's code would run from cold processor caches.
_GATHERING_SECONDS = 0.0004
_PRELOADED = ("engine.extract.html.page",)  # the reader that nearly every crawl needs first


@dataclass(slots=True)
class _Task:
    call: Callable[[], Any]
    future: asyncio.Future[Any]
    crashes: int = 0


class ExtractionPool:
    def __init__(
        self, workers: int | None = None, *, seconds: float = SECONDS_PER_FILE, memory: int = MEMORY_PER_WORKER
    ) -> None:
        self._max_workers = workers or min(os.cpu_count() or 1, _MAX_WORKERS)
        self._spare_cores = workers or max((os.cpu_count() or 1) - 1, 1)
        self._kept_up_at = time.monotonic()  # when a worker last had no backlog
        self._seconds = seconds
        self._memory = memory
        self._workers: list[_Worker] = []
        self._waiting: deque[_Task] = deque()

    def start(self) -> None:
        """Start the first worker, so that it is ready by the first response. Others start when there is a backlog."""
        if not self._workers:
            self._spawn()

    async def extract(self, resource: Resource) -> Document:
        """Extract a resource in a worker. Raises Unavailable only if no worker can be started."""
        try:
            document, links = await self.run(partial(extract_for_sending, resource))
        except Unreadable as error:
            return unread(resource, str(error))
        document.links = links_from(links)
        return document

    async def run(self, call: Callable[[], T]) -> T:
        """Make a picklable call in a worker. Raises Unreadable if it crashes the worker, or passes its limits."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Task(call, future))
        self._dispatch()
        return await future

    async def close(self) -> None:
        for worker in self._workers:
            worker.stop()
            self._waiting.extend(worker.tasks)
        self._workers.clear()
        while self._waiting:
            self._waiting.pop().future.cancel()

    def _spawn(self) -> None:
        self._workers.append(_Worker(self._seconds, self._memory, self._dispatch, self._on_worker_death))

    def _dispatch(self) -> None:
        if any(len(worker.tasks) < _BACKLOG for worker in self._workers):
            self._kept_up_at = time.monotonic()
        while self._waiting:
            worker = min(self._workers, key=lambda worker: len(worker.tasks), default=None)
            may_spawn = self._may_spawn()
            if worker and len(worker.tasks) < (_BACKLOG if may_spawn else _TASKS_IN_FLIGHT):
                worker.send(self._waiting.popleft())
            elif may_spawn and all(worker.ready for worker in self._workers):
                try:
                    self._spawn()
                except OSError as error:
                    return self._stop_spawning(str(error))
            else:
                break
        return None

    def _may_spawn(self) -> bool:
        is_lasting = time.monotonic() >= self._kept_up_at + LASTING_SECONDS
        return len(self._workers) < (self._max_workers if is_lasting else min(self._spare_cores, self._max_workers))

    def _on_worker_death(self, worker: "_Worker") -> None:
        """Requeue a dead worker's tasks. The first is the one that it was running, which may fail instead."""
        status = worker.stop()
        self._workers.remove(worker)
        if worker.ready and worker.tasks and (problem := self._cause_of_failure(worker.tasks[0], status)):
            _fail(worker.tasks.popleft(), Unreadable(problem))
        self._waiting.extendleft(reversed(worker.tasks))
        if not worker.ready and status != -signal.SIGKILL:
            self._stop_spawning(f"it ended with status {status}")
        self._dispatch()

    def _cause_of_failure(self, task: _Task, status: int) -> str | None:
        """Why the task fails, given its worker's exit status, or None if it should be tried again."""
        if status == -signal.SIGALRM:
            return f"Reading it took longer than the limit of {self._seconds:g} seconds."
        # A worker can also be killed from outside, so the file gets a second chance.
        task.crashes += 1
        return "It crashes its parser, or takes more memory than one file may use." if task.crashes > 1 else None

    def _stop_spawning(self, cause: str) -> None:
        """Start no more workers. If none is running, fail the waiting tasks."""
        self._max_workers = len(self._workers) or 1
        while self._waiting and not self._workers:
            _fail(self._waiting.popleft(), Unavailable(f"Can't start a process to read pages: {cause}."))


class _Worker:
    """The parent's end of one process. Answers come in the order of the tasks."""

    def __init__(
        self, seconds: float, memory: int, on_progress: Callable[[], None], on_death: Callable[["_Worker"], None]
    ) -> None:
        self.tasks: deque[_Task] = deque()
        self.ready = False
        self._on_progress, self._on_death = on_progress, on_death
        self._loop: asyncio.AbstractEventLoop | None = None
        self._pause: asyncio.TimerHandle | None = None
        self._incoming, self._outgoing = bytearray(), bytearray()
        self._process = launch(_PRELOADED, seconds, memory)
        self._channel = self._process.channel
        self._channel.setblocking(False)

    def send(self, task: _Task) -> None:
        if self._loop is None:
            self._loop = asyncio.get_running_loop()
            self._loop.add_reader(self._channel, self._receive)
        self.tasks.append(task)
        backed_up = bool(self._outgoing)
        self._outgoing += frame(task.call)
        if not backed_up and not self._write():
            self._loop.add_writer(self._channel, self._resume)

    def stop(self) -> int:
        """End the process, and return its exit status."""
        if self._loop:
            self._loop.remove_reader(self._channel)
            self._loop.remove_writer(self._channel)
        if self._pause:
            self._pause.cancel()
        return self._process.stop()

    def _read_again(self, loop: asyncio.AbstractEventLoop) -> None:
        self._pause = None
        loop.add_reader(self._channel, self._receive)

    def _write(self) -> bool:
        """Send queued bytes to the worker. Returns whether all have been sent."""
        try:
            del self._outgoing[: self._channel.send(self._outgoing)]
        except BlockingIOError:
            pass
        except OSError:
            self._outgoing.clear()  # The worker is dead, as the reading side will find.
        return not self._outgoing

    def _resume(self) -> None:
        if self._write() and self._loop:
            self._loop.remove_writer(self._channel)

    def _receive(self) -> None:
        try:
            data = self._channel.recv(2**18)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._on_death(self)
            return
        self._incoming += data
        while len(self._incoming) >= HEADER.size:
            end = HEADER.size + HEADER.unpack_from(self._incoming)[0]
            if len(self._incoming) < end:
                break
            result = pickle.loads(self._incoming[HEADER.size : end])
            del self._incoming[:end]
            if self.ready:
                _answer(self.tasks.popleft(), result)
            self.ready = True  # The first message only says that the worker has started.
        if self._loop and len(self.tasks) >= _BACKLOG and not self._incoming:
            self._loop.remove_reader(self._channel)
            self._pause = self._loop.call_later(_GATHERING_SECONDS * len(self.tasks), self._read_again, self._loop)
        self._on_progress()


def _answer(task: _Task, result: Any) -> None:
    if not task.future.done():
        task.future.set_result(result)


def _fail(task: _Task, error: Exception) -> None:
    if not task.future.done():
        task.future.set_exception(error)
