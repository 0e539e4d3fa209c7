"""A process of the extraction pool. It answers each resource on its socket with a document."""

import fcntl
import gc
import os
import pickle
import resource
import signal
import socket
import struct
from contextlib import suppress

from engine.extract.extraction import extract

HEADER = struct.Struct("!Q")


def frame(value: object) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(data)) + data


def serve(descriptor: int, seconds: float, memory: int) -> None:
    _confine(memory)
    # A parent that has gone, even in the middle of a message, is no error of ours.
    with (
        suppress(ConnectionError, EOFError, pickle.UnpicklingError),
        socket.socket(fileno=descriptor) as channel,
        channel.makefile("rb") as jobs,
    ):
        channel.sendall(frame(None))
        while len(header := jobs.read(HEADER.size)) == HEADER.size:
            job = pickle.loads(jobs.read(*HEADER.unpack(header)))
            # The alarm's default action ends the process, even within a parser that never returns to Python.
            signal.setitimer(signal.ITIMER_REAL, seconds)
            document = extract(job)
            signal.setitimer(signal.ITIMER_REAL, 0)
            channel.sendall(frame(document))


def _confine(memory: int) -> None:
    # The crawler decides when to stop, and may want its last pages read first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for fatal in (signal.SIGALRM, signal.SIGIO, signal.SIGPIPE):
        signal.signal(fatal, signal.SIG_DFL)
    # Nothing is ever written to standard input, so its only event is the parent's death, which SIGIO makes ours.
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY or soft > memory:
        resource.setrlimit(resource.RLIMIT_AS, (memory, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A page makes thousands of short-lived objects and hardly any cycles.
    gc.set_threshold(100_000)
