"""`scrapy crawl`, with short messages for bad input, and a non-zero exit status when the crawl fails."""

import argparse
import logging
import sys

from scrapy import Spider
from scrapy.commands import crawl
from scrapy.crawler import Crawler

from crawler.orbweave_settings import load_scrapy_settings
from crawler.process_tuning import prepare_process
from engine.errors import BadInput, OrbweaveError, printable
from engine.extract.pool import ExtractionPool

logger = logging.getLogger("orbweave")

_COMPONENT_LISTS = ("scrapy.addons", "scrapy.crawler", "scrapy.middleware")  # fifty lines that are the same each time


class Command(crawl.Command):
    _started: Crawler | None = None
    _pool: ExtractionPool | None = None

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        if args == ["site"]:
            # The first worker starts on another core, while Scrapy imports the spider and with it the crawler.
            self._pool = ExtractionPool()
            self._pool.start()
            assert self.settings is not None
            self.settings.set("ASYNCIO_EVENT_LOOP", "uvloop.Loop", "command")  # a project's own choice overrules this

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != ["site"]:
            return self._run_own_spider(args, opts)
        assert self.settings is not None
        from crawler.job import Job
        from crawler.node_embedding import embed_on_node
        from crawler.summary import summarise

        prepare_process(self.settings)
        try:
            job = Job(self.settings, opts.spargs, self._pool)
        except OrbweaveError as error:
            self.exitcode = 2 if isinstance(error, BadInput) else 1
            return self._tell([], [str(error)])
        scrapyd_job, opts.spargs = opts.spargs.get("_job"), {"job": job}
        # Scrapy filters by level only in its handler, after a record has been made for each response.
        logging.getLogger("scrapy.core.engine").setLevel(self.settings["LOG_LEVEL"])
        if self.settings["LOG_LEVEL"] == "INFO":
            for name in _COMPONENT_LISTS:
                logging.getLogger(name).setLevel(logging.WARNING)
        super().run(args, opts)
        self.exitcode = self.exitcode or int(bool(job.status.problems))
        self._tell(summarise(job), job.status.problems)
        if scrapyd_job and job.settings.elasticsearch_url and job.plan.sites and job.status.ending != "stopped":
            embed_on_node(job.store, scrapyd_job, [site.id for site in job.plan.sites])
        return None

    def _run_own_spider(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.own_spiders.spider_items import PROBLEMS_STAT

        assert self.settings is not None
        try:
            load_scrapy_settings(self.settings)
        except BadInput as error:
            self.exitcode = 2
            return self._tell([], [str(error)])
        super().run(args, opts)
        if self._started and self._started.stats.get_value(PROBLEMS_STAT):
            self.exitcode = 1
        return None

    def _create_crawler(self, spidercls: type[Spider] | str) -> Crawler:
        self._started = super()._create_crawler(spidercls)
        return self._started

    def _tell(self, summary: list[str], problems: list[str]) -> None:
        """Report a message: `orbweave crawl` prints it, and `scrapy crawl` logs it.

        A failure is shown on the terminal even when logging is off.
        """
        assert self.settings is not None
        plain = self.settings.getbool("ORBWEAVE_PROGRESS")
        for line in map(printable, summary):
            print(line) if plain else logger.info("%s", line)
        for problem in map(printable, problems):
            if not plain:
                logger.error("%s", problem)
            if plain or self.settings["LOG_FILE"] or not self.settings.getbool("LOG_ENABLED"):
                print(f"orbweave: {problem}", file=sys.stderr)
