"""Work that follows the crawl must not take the CPU from searches."""

import os
from pathlib import Path

from engine.operate.follow_up import background


def test_the_process_and_its_session_have_the_lowest_priority(orbweave):
    with orbweave.store() as store, background._start(store, "embed") as process:
        try:
            assert os.getpriority(os.PRIO_PROCESS, process.pid) == 19
            if (session := Path(f"/proc/{process.pid}/autogroup")).exists():  # only some Linux kernels have it
                assert session.read_text().endswith("nice 19\n")
        finally:
            process.kill()
