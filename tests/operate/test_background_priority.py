"""How crawls are scheduled, and that the work which follows them leaves the CPU to searches."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from engine.operate.follow_up import background


def test_the_process_and_its_session_have_the_lowest_priority(orbweave):
    with orbweave.store() as store, background._start(store, "embed") as process:
        try:
            assert os.getpriority(os.PRIO_PROCESS, process.pid) == 19
            if (session := Path(f"/proc/{process.pid}/autogroup")).exists():  # only some Linux kernels have it
                assert session.read_text().endswith("nice 19\n")
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these policies")
@pytest.mark.parametrize(("given", "chosen"), [("SCHED_OTHER", "SCHED_BATCH"), ("SCHED_IDLE", "SCHED_IDLE")])
def test_a_crawl_is_a_batch_job_unless_its_operator_has_chosen_otherwise(given, chosen):
    script = f"""
import os
from engine.workers.process import schedule_as_batch
os.sched_setscheduler(0, os.{given}, os.sched_param(0))
schedule_as_batch()
raise SystemExit(os.sched_getscheduler(0) != os.{chosen})"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
