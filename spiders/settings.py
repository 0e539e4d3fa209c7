"""Scrapy settings. Orbweave's own, named ORBWEAVE_*, are described in docs/options.md."""

from crawler.items import EXPORTED_FIELDS

BOT_NAME = "orbweave"
SPIDER_MODULES = ["spiders"]
COMMANDS_MODULE = "crawler.commands"
ADDONS = {"crawler.json_logs.JsonLogs": 0}

LOG_LEVEL = "INFO"
LOG_FORMATTER = "crawler.login.log_redaction.DiscreetLogFormatter"
LOG_VERSIONS = ["Python"]
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORT_FIELDS = EXPORTED_FIELDS

# Both open a port that runs code.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
EXTENSIONS = {
    "scrapy.extensions.telnet.TelnetConsole": None,
    "scrapy.extensions.remote_control.RemoteControl": None,
    "crawler.progress_line.Progress": 0,
}

DOWNLOAD_HANDLERS = {
    "http": "crawler.download_handler.GuardedDownloadHandler",
    "https": "crawler.download_handler.GuardedDownloadHandler",
    "file": None,
    "data": None,
    "ftp": None,
    "s3": None,
}
DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_TIMEOUT = 20
DOWNLOAD_WARNSIZE = 0
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "en-US,en;q=0.9"}

# These are ceilings. The pacing middleware decides what each host gets.
CONCURRENT_REQUESTS = 256
CONCURRENT_REQUESTS_PER_DOMAIN = 64

# A redirect is a visit of its own, so each hop meets the scope, robots.txt and the address guard, and no
# header follows it to another host. Retries are the visitor's, which knows Retry-After and dead hosts.
DOWNLOADER_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": None,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
    "crawler.middlewares.robotstxt.RobotsMiddleware": 100,
    "crawler.login.middleware.LoginMiddleware": 300,
    "crawler.middlewares.politeness.PacingMiddleware": 650,
    "crawler.middlewares.cookies.CookiesMiddleware": 700,
}

ITEM_PIPELINES = {
    "pipelines.deduplicate.DeduplicatePipeline": 10,
    "pipelines.store.StorePipeline": 20,
    "pipelines.index.IndexPipeline": 30,
    "pipelines.export.ExportPipeline": 40,
}
