"""A process of the extraction pool. It makes each call that arrives on its socket, and sends back the result."""

import fcntl
import gc
import os
import pickle
import resource
import signal
import socket
import struct
from contextlib import suppress
from importlib import import_module

HEADER = struct.Struct("!Q")


def frame(value: object) -> bytes:
    """One message: its length, and then the pickled value."""
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(data)) + data


def serve(descriptor: int, seconds: float, memory: int) -> None:
    _set_limits(memory)
    import_module("engine.extract.extraction")  # before the worker says that it is ready
    # If the parent has ended, even in the middle of a message, the worker ends quietly too.
    with (
        suppress(ConnectionError, EOFError, pickle.UnpicklingError),
        socket.socket(fileno=descriptor) as channel,
        channel.makefile("rb") as calls,
    ):
        channel.sendall(frame(None))
        while len(header := calls.read(HEADER.size)) == HEADER.size:
            call = pickle.loads(calls.read(*HEADER.unpack(header)))
            # The alarm's default action ends the process, even within a parser that never returns to Python.
            signal.setitimer(signal.ITIMER_REAL, seconds)
            result = call()
            signal.setitimer(signal.ITIMER_REAL, 0)
            channel.sendall(frame(result))


def _set_limits(memory: int) -> None:
    # The crawler decides when to stop, and may want its last pages read first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for fatal in (signal.SIGALRM, signal.SIGIO, signal.SIGPIPE):
        signal.signal(fatal, signal.SIG_DFL)
    # End with the parent: when it dies, standard input closes, and the kernel sends SIGIO, which is fatal.
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY or soft > memory:
        resource.setrlimit(resource.RLIMIT_AS, (memory, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A page makes thousands of short-lived objects and hardly any cycles.
    gc.set_threshold(100_000)
