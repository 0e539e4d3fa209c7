"""A worker process. It makes each call that arrives on its socket, and sends back the result.

It is not forked, since its parent has threads and open databases. Nor does `multiprocessing` start it, which would
import the parent's main script again, and with it Scrapy or a user's program.
"""

import fcntl
import gc
import os
import pickle
import resource
import signal
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple

from engine.memory import collect_rarely, reuse_freed_memory

HEADER = struct.Struct("!Q")

_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}  # OpenBLAS reserves address space for a thread on each core
_NICENESS = 3
_BOOT = "import sys; sys.path[:] = {path!r}; from engine.workers.process import serve; serve{arguments!r}"


class WorkerProcess(NamedTuple):
    """The parent's end of a worker. Its first message only says that it is ready."""

    process: "subprocess.Popen[bytes]"
    channel: socket.socket

    def stop(self) -> int:
        """End the process, and return its exit status."""
        self.process.kill()
        self.process.communicate()
        self.channel.close()
        return self.process.returncode


def launch(modules: tuple[str, ...], seconds: float = 0, memory: int = 0) -> WorkerProcess:
    """Start a worker that first imports these modules. Each call has these limits, where 0 stands for none."""
    # The code may be in an egg that only sys.path knows. An empty entry would stand for the working directory.
    path = [entry for entry in sys.path if entry not in ("", ".")]
    ours, theirs = socket.socketpair()
    arguments = theirs.fileno(), modules, seconds, memory
    with theirs:
        for end in (ours, theirs):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * 2**20)
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT.format(path=path, arguments=arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            process_group=0,
            env={**os.environ, **_ENVIRONMENT},
        )
    return WorkerProcess(process, ours)


def frame(value: object) -> bytes:
    """One message: its length, and then the pickled value."""
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(data)) + data


def read_message(channel: socket.socket) -> Any:
    """The next value from a blocking socket. Raises EOFError if the other process has ended."""
    return pickle.loads(_read(channel, *HEADER.unpack(_read(channel, HEADER.size))))


def _read(channel: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:  # only a signal cuts the wait short
        if not (more := channel.recv(size - len(data), socket.MSG_WAITALL)):
            raise EOFError
        data += more
    return data


def serve(descriptor: int, modules: tuple[str, ...], seconds: float, memory: int) -> None:
    _set_limits(memory)
    # The parent goes first, since it has the work that can't be shared, such as sending the next calls.
    os.nice(_NICENESS)
    schedule_as_batch()
    import_modules(modules)
    # If the parent has ended, even in the middle of a message, the worker ends quietly too.
    with suppress(ConnectionError, EOFError), socket.socket(fileno=descriptor) as channel:
        channel.sendall(frame(None))
        while True:
            call = read_message(channel)
            # The alarm's default action ends the process, even within a parser that never returns to Python.
            signal.setitimer(signal.ITIMER_REAL, seconds)
            result = call()
            signal.setitimer(signal.ITIMER_REAL, 0)
            channel.sendall(frame(result))


def schedule_as_batch() -> None:
    """Have Linux let a running process finish its turn when this thread, or one that it starts, wakes up.

    The share of the CPU stays the same. Threads wake whenever they pass each other the interpreter's lock, which
    would otherwise interrupt a worker a thousand times a second.
    """
    with suppress(AttributeError, OSError):
        if os.sched_getscheduler(0) == os.SCHED_OTHER:  # an operator's own choice stays
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def import_modules(modules: tuple[str, ...]) -> None:
    for module in modules:
        import_module(module)
    gc.freeze()


def _set_limits(memory: int) -> None:
    # The parent decides when to stop, and may want its last pages read first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for fatal in (signal.SIGALRM, signal.SIGIO, signal.SIGPIPE):
        signal.signal(fatal, signal.SIG_DFL)
    # End with the parent: when it dies, standard input closes, and the kernel sends SIGIO, which is fatal.
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if memory and (soft == resource.RLIM_INFINITY or soft > memory):
        resource.setrlimit(resource.RLIMIT_AS, (memory, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    reuse_freed_memory()
    collect_rarely()
