"""Extraction in worker processes: the crawler's loop stays free, and a bad file can only take a worker with it."""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from engine.document import Document, Resource
from engine.errors import Unavailable
from engine.extract.extraction import unread
from engine.extract.worker import HEADER, frame

SECONDS_PER_FILE = 30.0
MEMORY_PER_WORKER = 2**30

_MAX_WORKERS = 4
# Enough that a worker never idles while the loop is busy elsewhere.
_JOBS_IN_FLIGHT = 8
_ENVIRONMENT = {
    # OpenBLAS reserves address space for a thread on each core.
    "OPENBLAS_NUM_THREADS": "1",
    # Otherwise glibc hands each page's tree back to the kernel, and faults it in again for the next.
    "MALLOC_TRIM_THRESHOLD_": str(32 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(8 * 2**20),
}
_BOOT = "import sys; sys.path[:] = {path!r}; from engine.extract.worker import serve; serve({fd}, {seconds}, {memory})"


@dataclass(slots=True)
class _Job:
    resource: Resource
    future: asyncio.Future[Document]
    crashes: int = 0


class ExtractionPool:
    def __init__(
        self, workers: int | None = None, *, seconds: float = SECONDS_PER_FILE, memory: int = MEMORY_PER_WORKER
    ) -> None:
        self._most = workers or min(os.cpu_count() or 1, _MAX_WORKERS)
        self._seconds = seconds
        self._memory = memory
        self._workers: list[_Worker] = []
        self._waiting: deque[_Job] = deque()

    def start(self) -> None:
        """Start the first worker, so that it is ready by the first response. Others start when there is a backlog."""
        if not self._workers:
            self._spawn()

    async def extract(self, resource: Resource) -> Document:
        """Raises Unavailable only if no worker can be started, which is no fault of the file."""
        job = _Job(resource, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._dispatch()
        return await job.future

    async def close(self) -> None:
        for worker in self._workers:
            worker.stop()
            self._waiting.extend(worker.jobs)
        self._workers.clear()
        while self._waiting:
            self._waiting.pop().future.cancel()

    def _spawn(self) -> None:
        self._workers.append(_Worker(self._seconds, self._memory, self._dispatch, self._bury))

    def _dispatch(self) -> None:
        while self._waiting:
            worker = min(self._workers, key=lambda worker: len(worker.jobs), default=None)
            if worker and len(worker.jobs) < _JOBS_IN_FLIGHT:
                worker.send(self._waiting.popleft())
            elif len(self._workers) < self._most and all(worker.ready for worker in self._workers):
                try:
                    self._spawn()
                except OSError as error:
                    return self._give_up(str(error))
            else:
                break
        return None

    def _bury(self, worker: "_Worker") -> None:
        """The first of a dead worker's jobs is the one that it was reading. The others go back in line."""
        status = worker.stop()
        self._workers.remove(worker)
        if worker.ready and worker.jobs and (problem := self._blame(worker.jobs[0], status)):
            job = worker.jobs.popleft()
            _answer(job, unread(job.resource, problem))
        self._waiting.extendleft(reversed(worker.jobs))
        if not worker.ready and status != -signal.SIGKILL:
            self._give_up(f"it ended with status {status}")
        self._dispatch()

    def _blame(self, job: _Job, status: int) -> str | None:
        if status == -signal.SIGALRM:
            return f"Reading it took longer than the limit of {self._seconds:g} seconds."
        # A worker can also be killed from outside, so the file gets a second chance.
        job.crashes += 1
        return "It crashes its parser, or takes more memory than one file may use." if job.crashes > 1 else None

    def _give_up(self, cause: str) -> None:
        """Make do with the workers that run."""
        self._most = len(self._workers) or 1
        while self._waiting and not self._workers:
            if not (future := self._waiting.popleft().future).done():
                future.set_exception(Unavailable(f"Can't start a process to read pages: {cause}."))


class _Worker:
    """The parent's end of one process. Answers come in the order of the jobs."""

    def __init__(
        self, seconds: float, memory: int, on_progress: Callable[[], None], on_death: Callable[["_Worker"], None]
    ) -> None:
        self.jobs: deque[_Job] = deque()
        self.ready = False
        self._on_progress, self._on_death = on_progress, on_death
        self._loop: asyncio.AbstractEventLoop | None = None
        self._incoming, self._outgoing = bytearray(), bytearray()
        self._channel, theirs = socket.socketpair()
        with theirs:
            for end in (self._channel, theirs):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**20)
            self._process = _launch(theirs.fileno(), seconds, memory)
        self._channel.setblocking(False)

    def send(self, job: _Job) -> None:
        if self._loop is None:
            self._loop = asyncio.get_running_loop()
            self._loop.add_reader(self._channel, self._receive)
        self.jobs.append(job)
        backed_up = bool(self._outgoing)
        self._outgoing += frame(job.resource)
        if not backed_up and not self._write():
            self._loop.add_writer(self._channel, self._resume)

    def stop(self) -> int:
        """End the process, and return its exit status."""
        if self._loop:
            self._loop.remove_reader(self._channel)
            self._loop.remove_writer(self._channel)
        self._process.kill()
        self._process.communicate()
        self._channel.close()
        return self._process.returncode

    def _write(self) -> bool:
        """Whether nothing is left to write."""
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
            data = self._channel.recv(2**16)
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
            document = pickle.loads(self._incoming[HEADER.size : end])
            del self._incoming[:end]
            if self.ready:
                _answer(self.jobs.popleft(), document)
            self.ready = True  # The first message only says that the worker has started.
        self._on_progress()


def _launch(descriptor: int, seconds: float, memory: int) -> "subprocess.Popen[bytes]":
    # The code may be in an egg that only sys.path knows. An empty entry would stand for the working directory.
    path = [entry for entry in sys.path if entry not in ("", ".")]
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOT.format(path=path, fd=descriptor, seconds=seconds, memory=memory)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        pass_fds=[descriptor],
        start_new_session=True,
        env={**os.environ, **_ENVIRONMENT},
    )


def _answer(job: _Job, document: Document) -> None:
    if not job.future.done():
        job.future.set_result(document)
