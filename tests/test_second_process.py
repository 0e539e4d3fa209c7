"""Work that is shared with a second process gives the same results, whatever becomes of that process."""

import os
import signal
from contextlib import closing
from operator import length_hint

import pytest

from engine.workers.second_process import SecondProcess, second_process

pytestmark = pytest.mark.skipif(os.cpu_count() == 1, reason="one core gets no second process")

PID = "__import__('os').getpid()"


def slowly(expression):
    """Long enough that the worker is sent its parts before this process can take them all back."""
    return f"(__import__('time').sleep(0.02), {expression})[1]"


def a_part_each(_):
    return 10**9


def worker_of(second):
    """The id of its worker, once that is ready."""
    while not (others := set(second.map(eval, [slowly(PID)] * 4, a_part_each)()) - {os.getpid()}):
        pass
    return others.pop()


def started():
    second = SecondProcess()
    second.start()
    return second, worker_of(second)


def test_both_processes_work_and_the_results_keep_their_order():
    second, worker = started()
    with closing(second):
        items = [slowly(f"({number}, {PID}, 'x' * {number * 1_000_000})") for number in (3, 9, 1, 5, 7, 2, 4)]
        first = second.map(eval, items, a_part_each)
        following = second.map(str.upper, list("abcd"), len)
        assert following() == list("ABCD")
        results = first()
    assert [(number, len(text)) for number, _, text in results] == [(n, n * 1_000_000) for n in (3, 9, 1, 5, 7, 2, 4)]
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
    with second_process() as outer:
        with second_process() as first:
            first.start()
            worker = worker_of(first)
        with second_process() as later:
            later.start("colorsys")
            assert worker_of(later) == worker_of(outer) == worker
            asked = slowly(f"({PID}, 'colorsys' in __import__('sys').modules)")
            assert (worker, True) in later.map(eval, [asked] * 4, a_part_each)()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_batches_are_read_only_a_few_ahead_and_keep_their_order():
    second, _ = started()
    with closing(second):
        batches = iter([[number, -number] for number in range(20)])
        results = second.map_ahead(abs, batches, a_part_each)
        assert next(results) == [0, 0]
        assert 10 < length_hint(batches) < 19
        assert list(results) == [[number, number] for number in range(1, 20)]
