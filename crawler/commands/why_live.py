"""`scrapy why_live URL`, which `orbweave why --live` runs."""

import argparse
import json
import sys

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from engine.errors import OrbweaveError


class Command(ScrapyCommand):
    requires_project = True

    def syntax(self) -> str:
        return "<url>"

    def short_desc(self) -> str:
        return "Fetch a URL by its site's rules, and print what would be extracted as JSON"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.why_live_job import LiveJob

        if len(args) != 1:
            raise UsageError
        assert self.settings is not None and self.crawler_process is not None
        self.settings.setdict({"ITEM_PIPELINES": {}, "ITEM_PIPELINES_BASE": {}}, "cmdline")
        try:
            job = LiveJob(self.settings, {"url": args[0]})
        except OrbweaveError as error:
            sys.exit(str(error))
        self.crawler_process.crawl("site", job=job)
        self.crawler_process.start()
        print(json.dumps(job.findings))
        self.exitcode = int(not job.findings)
