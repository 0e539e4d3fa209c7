"""Keeps tickets and tokens out of the log."""

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult


class RedactingLogFormatter(LogFormatter):
    def crawled(self, request: Request, response: Response, spider: Spider) -> LogFormatterResult:
        """Log a response. The query is left out of sign-in URLs and of scripts' requests, since it may hold a token."""
        if request.meta.get("signing_in") or request.meta.get("scripted"):
            request = Request(request.url.partition("?")[0], method=request.method)
        return super().crawled(request, response, spider)
