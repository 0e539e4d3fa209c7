"""A job that fetches one URL by its site's rules and stores nothing, for `orbweave why --live`."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scrapy.settings import BaseSettings

from crawler.job import Job
from crawler.job_arguments import JobPlan
from crawler.request_errors import HostClosed
from engine.crawl.admission import Admission
from engine.crawl.lifecycle import next_state
from engine.model import Fetched, Page, Site, Visit
from engine.operate.why import explain_reason, owner
from engine.options import RunOptions, SiteOptions
from engine.urls import host_of, parse_url, url_key

EXCERPT_LENGTH = 600


class LiveJob(Job):
    findings: dict[str, Any] = {}

    def _make_plan(self, arguments: Mapping[str, Any], scrapy_settings: BaseSettings) -> JobPlan:
        self._url = parse_url(arguments["url"])
        with self.store.read() as db:
            site, _ = owner(db, self._url)
        if site is None or site.options.spider or Admission(site).scope.is_open_web(host_of(self._url)):
            # The operator typed this URL, so its host is trusted and may have a private address.
            site = Site(0, "", SiteOptions(url=self._url))
        return JobPlan([site], True, RunOptions(), None)

    async def run(self) -> None:
        site = self.plan.sites[0]
        page = Page(0, site.id, url_key(self._url), self._url, host_of(self._url))
        try:
            visit = await self._visitor(Admission(site)).visit(page)
        except HostClosed as closed:
            visit = Visit(page, closed.postponement, time.time())
        finally:
            await self.close()
        after = next_state(replace(page), visit, site.options)
        answer = explain_reason(self._url, site, after.reason, after.detail)
        message = answer.message.replace("It is in the results", "It can be indexed")
        self.findings = {"status": visit.status, "reason": after.reason, "message": message, "advice": answer.advice}
        if isinstance(visit.outcome, Fetched):
            document = visit.outcome.document
            shown = ("content_type", "encoding", "language", "title", "description", "canonical", "headings")
            self.findings |= {name: getattr(document, name) for name in shown}
            self.findings |= {"characters": len(document.text), "text": document.text[:EXCERPT_LENGTH]}
            self.findings["links"] = [link.url for link in document.links]
