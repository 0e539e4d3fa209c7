"""The live progress line of `orbweave crawl`."""

import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.job import Job
from engine.errors import Unavailable
from engine.store.crawl import frontier, runs

if TYPE_CHECKING:
    from rich.console import RenderableType

_LOG_SECONDS = 10.0


class Progress:
    """On a terminal it redraws one line. Into a pipe or a file, it writes a line now and then."""

    def __init__(self, job: Job) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner

        self._job, self._started = job, time.monotonic()
        self._logged = self._started
        self._console = Console(stderr=True)
        self._spinner = Spinner("dots")
        self._live = Live(console=self._console, transient=True, get_renderable=self._render)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("ORBWEAVE_PROGRESS"):
            raise NotConfigured
        progress = cls(crawler.spider.job)  # type: ignore[union-attr]
        crawler.signals.connect(progress.start, signals.spider_opened)
        crawler.signals.connect(progress.stop, signals.engine_stopped)
        if not progress._console.is_terminal:
            crawler.signals.connect(progress.log, signals.item_scraped)
        return progress

    def start(self) -> None:
        if self._console.is_terminal:
            self._live.start()

    def stop(self) -> None:
        self._live.stop()

    def log(self) -> None:
        if time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            print(self._line(), file=sys.stderr)

    def _render(self) -> "RenderableType":
        with suppress(Unavailable):
            self._spinner.update(text=self._line())
        return self._spinner

    def _line(self) -> str:
        job, seconds = self._job, time.monotonic() - self._started
        with job.store.read() as db:
            done = runs.of_job(db, job.id)
            waiting = sum(frontier.size(db, site_id) for site_id in job.recorder.site_ids)
        visited, errors = sum(run.visited for run in done), sum(run.errors for run in done)
        doing = "indexing" if job.index.finishing else f"{waiting:,} waiting, {visited / max(seconds, 1):,.0f} a second"
        return f"{visited:,} visited, {errors:,} failed, {doing} ({seconds:,.0f} s)"
