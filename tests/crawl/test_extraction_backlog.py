"""How many downloaded pages may wait for the extraction workers."""

from contextlib import ExitStack
from types import SimpleNamespace

from crawler import extraction_backlog
from crawler.extraction_backlog import RESERVE_SECONDS, ExtractionBacklog


def test_the_reserve_is_what_the_workers_have_lately_read_and_no_more_than_waits(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(extraction_backlog, "time", clock)
    backlog = ExtractionBacklog()

    def finish(pages):
        for _ in range(pages):
            with backlog.waiting():
                pass

    with ExitStack() as waiting:
        for _ in range(5):
            waiting.enter_context(backlog.waiting())
        assert backlog.reserve() == 0
        finish(3)
        assert backlog.reserve() == 3
        finish(30)
        assert backlog.reserve() == 5
        clock.monotonic = lambda: 2 * RESERVE_SECONDS
        assert backlog.reserve() == 0
