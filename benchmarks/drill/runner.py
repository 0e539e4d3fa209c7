"""scrapyd's runner, with two additions that let the drill watch a job.

The job's process id is in its User-Agent, so that a site can tell one job from another. And the times at which it sends
pages to the cluster go into the file `writes` in its node's folder.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from scrapyd.runner import main

from benchmarks.servers import wait_until
from engine.index.cluster.writer import ClusterWriter
from engine.index.document import IndexDocument

_write = ClusterWriter.write


def _meet_other_node() -> None:
    """Hold a node's first write until the other node begins one, which a lock over the whole index would prevent."""
    Path("has-written").touch()
    with suppress(TimeoutError):
        wait_until(lambda: len(list(Path("..").glob("*/has-written"))) > 1, seconds=30)


def _timed_write(self: ClusterWriter, documents: Sequence[IndexDocument], deletions: Sequence[int]) -> dict[int, str]:
    began = time.monotonic()
    if documents:
        _meet_other_node()
    rejected = _write(self, documents, deletions)
    if documents:
        with Path("writes").open("a") as log:
            print(began, time.monotonic(), file=log)
    return rejected


os.setsid()  # as crawler.scrapyd_runner does
os.environ["ORBWEAVE_CONTACT"] = f"job-{os.getpid()}"
with patch.object(ClusterWriter, "write", _timed_write):
    main()
