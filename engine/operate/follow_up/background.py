"""Processes the follow-up queues for `serve` and `schedule`.

Each queue's command runs as a process of its own, at the lowest CPU priority, and only while work waits. So it never
competes with requests for the GIL, and its memory is freed when it is done.
"""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import OrbweaveError, Unavailable
from engine.operate.follow_up import registry
from engine.store.database import Store

RETRY_SECONDS = 300
STOP_SECONDS = 5
_LOWEST_PRIORITY = 19

logger = logging.getLogger(__name__)
_changing_session = threading.Lock()


@contextmanager
def working_in_background(store: Store) -> Iterator[None]:
    """Keep processing every queue until the `with` block ends."""
    stop = threading.Event()
    threads = [threading.Thread(target=_watch, args=(store, command, stop), daemon=True) for command in registry.QUEUES]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(STOP_SECONDS)


def work_off_all(store: Store, stop: threading.Event) -> None:
    """Process each queue once, and wait for that. Raises Unavailable if a command fails."""
    for command in registry.QUEUES:
        _work_off(store, command, stop)


def _watch(store: Store, command: str, stop: threading.Event) -> None:
    pause = store.settings.schedule_seconds
    while not stop.wait(pause):
        try:
            _work_off(store, command, stop)
            pause = store.settings.schedule_seconds
        except (OrbweaveError, OSError) as error:
            logger.warning("%s Trying again in %d minutes.", error, RETRY_SECONDS // 60)
            pause = RETRY_SECONDS


def _work_off(store: Store, command: str, stop: threading.Event) -> None:
    backlog = registry.backlog_of(store, command)
    if not backlog.count or backlog.obstacle or stop.is_set():
        return
    with _start(store, command) as process:
        output = _output(process, stop)
    if output is None:
        return
    last_line = output.strip().rpartition("\n")[2].removeprefix("orbweave: ")
    if process.returncode:
        raise Unavailable(f"`orbweave {command}` ended with status {process.returncode}. {last_line}".strip())
    logger.info("%s", last_line)


def _start(store: Store, command: str) -> "subprocess.Popen[str]":
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "engine", command],
        env={**os.environ, **store.settings.as_variables()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,  # Ctrl-C is for the parent, which then ends this process
    )
    lower_priority(process.pid)
    return process


def lower_priority(pid: int) -> None:
    """Give a process the lowest CPU priority, and its session too if it leads one.

    Linux may share the CPU among sessions first. A process's own priority then counts only within its session.
    """
    os.setpriority(os.PRIO_PROCESS, pid, _LOWEST_PRIORITY)
    with _changing_session, suppress(OSError):  # other systems have no such file
        if os.getsid(pid) == pid:
            Path(f"/proc/{pid}/autogroup").write_text(str(_LOWEST_PRIORITY))
            time.sleep(0.11)  # the kernel refuses another such change for a tenth of a second


def _output(process: "subprocess.Popen[str]", stop: threading.Event) -> str | None:
    """Wait for all that the process prints. If `stop` is set first, end the process and give None."""
    while not stop.is_set():
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=0.5)[0]
    process.terminate()
    return None
