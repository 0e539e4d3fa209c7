"""Calls that run beside the calling thread."""

import subprocess
import sys
import threading
import time

from engine.errors import Unavailable
from engine.workers.threads import ahead, each


def test_a_call_ahead_runs_once_and_is_over_when_its_block_ends():
    steps, begun = [], threading.Event()

    def unwanted():
        begun.set()
        time.sleep(0.05)
        steps.append("ended")
        raise Unavailable("Nobody has asked for this.")

    with ahead(unwanted):
        assert begun.wait(30)
    with ahead(lambda: steps.append("wanted") or 7) as result:
        assert (result(), result()) == (7, 7)
    assert steps == ["ended", "wanted"]


def test_calls_within_calls_end_although_they_outnumber_the_threads():
    assert each(lambda n: sum(each(abs, [n, -n])), range(100)) == list(range(0, 200, 2))


def test_calls_work_in_a_thread_that_outlives_the_main_one():
    script = """
import threading
from engine.workers.threads import each
threading.Thread(target=lambda: (threading.main_thread().join(), print(each(abs, [-1, -2])))).start()"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert result.stdout == "[1, 2]\n", result.stderr
