"""Work that is shared with a second process gives the same results, whatever becomes of that process."""

import os
import signal
import time
from contextlib import closing

import pytest

from engine.workers.second_process import SecondProcess, second_process

pytestmark = pytest.mark.skipif(os.cpu_count() == 1, reason="one core gets no second process")


def started() -> tuple[SecondProcess, int]:
    """A second process that is ready, and its id."""
    second = SecondProcess()
    second.start()
    while (worker := second.map(eval, ["__import__('os').getpid()"] * 4, len)()[0]) == os.getpid():
        time.sleep(0.01)
    return second, worker


def test_both_processes_work_and_the_results_keep_their_order():
    second, worker = started()
    with closing(second):
        items = [f"({number}, __import__('os').getpid(), 'x' * {number * 100_000})" for number in (3, 9, 1, 5, 7)]
        first, following = second.map(eval, items, len), second.map(str.upper, list("abcd"), len)
        assert following() == list("ABCD")
        results = first()
    assert [(number, len(text)) for number, _, text in results] == [(n, n * 100_000) for n in (3, 9, 1, 5, 7)]
    assert {process for _, process, _ in results} == {worker, os.getpid()}
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


@pytest.mark.parametrize("moment", ["before the batch", "during the batch"])
def test_the_batch_of_a_killed_worker_is_done_here(moment):
    second, worker = started()
    with closing(second):
        os.kill(worker, signal.SIGKILL if moment == "before the batch" else signal.SIGSTOP)
        pending = second.map(str.upper, list("abcd"), len)
        if moment == "during the batch":
            os.kill(worker, signal.SIGKILL)
        assert pending() == list("ABCD")
        assert second.map(str.upper, ["c", "d"], len)() == ["C", "D"]


def test_blocks_within_a_block_share_its_worker():
    def worker_of(second):
        while (worker := second.map(eval, ["__import__('os').getpid()"] * 4, len)()[0]) == os.getpid():
            time.sleep(0.01)
        return worker

    with second_process() as outer:
        with second_process() as first:
            first.start()
            worker = worker_of(first)
        with second_process() as later:
            later.start("colorsys")
            assert worker_of(later) == worker_of(outer) == worker
            assert later.map(eval, ["'colorsys' in __import__('sys').modules"] * 4, len)()[0]
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
