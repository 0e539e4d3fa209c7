"""The Scrapy components that the `site` spider replaces, and the settings that therefore have no effect on it."""

import logging
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings
from scrapy.utils.python import global_object_name

logger = logging.getLogger("orbweave")

_HANDLERS = dict.fromkeys(("http", "https"), "crawler.download_handler.GuardedDownloadHandler")

# A redirect is a visit of its own, so each hop meets the scope, robots.txt and the address guard, and no header
# follows it to another host. Retries are made by the fetcher, which knows Retry-After and dead hosts.
_REPLACED_MIDDLEWARES = (
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware",
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware",
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware",
    "scrapy.downloadermiddlewares.retry.RetryMiddleware",
    "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware",
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware",
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware",
    "scrapy.downloadermiddlewares.stats.DownloaderStats",
    "crawler.own_spiders.robots_middleware.SpiderRobotsMiddleware",
)
_DOWNLOADER_MIDDLEWARES = {
    "crawler.middlewares.robotstxt.RobotsMiddleware": 100,
    "crawler.middlewares.build_folder.BuildFolderMiddleware": 200,
    "crawler.login.middleware.LoginMiddleware": 300,
    "crawler.middlewares.politeness.PacingMiddleware": 650,
    "crawler.middlewares.cookies.CookiesMiddleware": 700,
    "crawler.middlewares.site_headers.SiteHeadersMiddleware": 710,
    "crawler.stats.DownloadStats": 850,
}

# The pacing middleware decides what each host gets, up to these.
_CEILINGS = {
    "CONCURRENT_REQUESTS": 256,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 64,
}

# Patterns of the settings that have no effect on the `site` spider, by what it does instead. docs/own-code.md has them.
IGNORED = {
    "It always obeys robots.txt": ("ROBOTSTXT_*",),
    "It retries by itself, and heeds Retry-After": ("RETRY_*",),
    "It treats each redirect as a visit of its own": ("REDIRECT_*", "METAREFRESH_*"),
    "It keeps cookies for each site and host": ("COOKIES_*",),
    "It signs in by the site's option auth": ("HTTPAUTH_*",),
    "Its frontier is in the store, and every crawl can be resumed": (
        *("JOBDIR", "SCHEDULER*", "DUPEFILTER_*", "DEPTH_PRIORITY", "URLLENGTH_LIMIT"),
    ),
    "It has no callbacks": ("SPIDER_MIDDLEWARES", "HTTPERROR_*", "REFERER_*", "REFERRER_*", "CONCURRENT_ITEMS"),
    "It has its own download handler, which always checks certificates and addresses": (
        *("DOWNLOAD_HANDLERS", "DOWNLOAD_VERIFY_CERTIFICATES", "DOWNLOAD_BIND_ADDRESS", "DOWNLOAD_FAIL_ON_DATALOSS"),
        *("DOWNLOAD_TLS_*", "DOWNLOADER_CLIENT*", "DNS*"),
    ),
}
_ALWAYS_ON = ("ROBOTSTXT_OBEY", "DOWNLOAD_VERIFY_CERTIFICATES")


def apply(settings: BaseSettings) -> None:
    """Put the spider's components in place, beside the user's, and warn of each setting that it can't honour."""
    for name, instead in _ignored(settings):
        logger.warning("The site spider ignores the setting %s. %s.", name, instead)
    settings.setdict(_CEILINGS, "addon")
    settings["DOWNLOAD_HANDLERS"].update(_HANDLERS, "cmdline")
    settings.set("STATS_CLASS", "crawler.stats.StatsCollector", "addon")
    # Scrapy imports a middleware even if it is set to None, and its cookies bring in a whole HTTP client.
    for middlewares in (settings["DOWNLOADER_MIDDLEWARES_BASE"], settings["DOWNLOADER_MIDDLEWARES"]):
        for key in list(middlewares):
            if (key if isinstance(key, str) else global_object_name(key)) in _REPLACED_MIDDLEWARES:
                del middlewares[key]
    settings["DOWNLOADER_MIDDLEWARES"].update(_DOWNLOADER_MIDDLEWARES, "spider")
    settings["EXTENSIONS"].set("crawler.progress_line.Progress", 0, "addon")


def _ignored(settings: BaseSettings) -> Iterator[tuple[str, str]]:
    given = [str(name) for name in settings if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["project"]]
    for instead, patterns in IGNORED.items():
        for name in given:
            if any(fnmatchcase(name, pattern) for pattern in patterns) and _asks_for_a_change(settings, name):
                yield name, instead


def _asks_for_a_change(settings: BaseSettings, name: str) -> bool:
    if name == "DOWNLOAD_HANDLERS":
        return not _HANDLERS.keys().isdisjoint(settings.getdict(name))
    usual: Any = name in _ALWAYS_ON or getattr(default_settings, name, settings[name])
    if isinstance(usual, bool):
        return settings.getbool(name) != usual
    return (settings.getdict(name) if isinstance(usual, dict) else settings[name]) not in (usual, str(usual))
