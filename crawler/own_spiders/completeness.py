"""Whether a spider's run was complete. Only then does a page that it did not yield count as gone."""

from scrapy.crawler import Crawler

_IGNORED_STATUS = "httperror/response_ignored_status_count/"
_GONE = ("404", "410")
_ERRORS = ("log_count/ERROR", "spider_exceptions/count", "retry/max_reached", "robotstxt/unreachable")


def why_incomplete(crawler: Crawler, reason: str) -> str | None:
    """What may have kept the spider from some of its pages, as the end of a sentence. `reason` is why it closed."""
    stats = crawler.stats.get_stats()
    if reason != "finished":
        return f"it was stopped ({reason})"
    if crawler.settings["JOBDIR"]:
        return "a run with JOBDIR may be only the last part of a crawl"
    statuses = [name.removeprefix(_IGNORED_STATUS) for name in stats if name.startswith(_IGNORED_STATUS)]
    if failed := [status for status in statuses if status not in _GONE]:
        return f"some requests got HTTP {failed[0]}"
    if any(stats.get(name) for name in _ERRORS):
        return "it had errors"
    # `scrapy parse --pipelines` gives items to the pipelines itself, and Scrapy counts none of them.
    if not stats.get("item_scraped_count") and not stats.get("item_dropped_count"):
        return "it was no crawl"
    return None
