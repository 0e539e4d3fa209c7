"""Scrapy settings. Orbweave's own, named ORBWEAVE_*, are described in docs/options.md.

The `site` spider adds its own download handler and middlewares to these: see crawler/site_spider_settings.py.
"""

from scrapy.settings import default_settings

BOT_NAME = "orbweave"
SPIDER_MODULES = ["spiders"]
NEWSPIDER_MODULE = "spiders"
COMMANDS_MODULE = "crawler.commands"
ADDONS = {"crawler.json_logs.JsonLogs": 0, "crawler.project_defaults.ProjectDefaults": 0}

LOG_LEVEL = "INFO"
LOG_FORMATTER = "crawler.login.log_redaction.RedactingLogFormatter"
LOG_VERSIONS = ["Python"]
FEED_EXPORT_ENCODING = "utf-8"

# Both open a port that runs code.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
# Scrapy imports a component that is set to None, and these bring in a web server. So they leave the base list.
EXTENSIONS_BASE = {
    path: order
    for path, order in default_settings.EXTENSIONS_BASE.items()
    if not path.endswith((".TelnetConsole", ".RemoteControl"))
}

# A link must never make a spider read a local file.
DOWNLOAD_HANDLERS = {"file": None, "data": None, "ftp": None, "s3": None}
DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_TIMEOUT = 20
DOWNLOAD_WARNSIZE = 0
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "en-US,en;q=0.9"}

ROBOTSTXT_OBEY = True
DOWNLOADER_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    "crawler.own_spiders.robots_middleware.SpiderRobotsMiddleware": 100,
}

# A pipeline of your own that edits or drops items gets a number below 10.
ITEM_PIPELINES = {
    "pipelines.deduplicate.DeduplicatePipeline": 10,
    "pipelines.store.StorePipeline": 20,
    "pipelines.index.IndexPipeline": 30,
}
# These three also run for a spider that replaces ITEM_PIPELINES in its custom_settings.
ITEM_PIPELINES_BASE = dict(ITEM_PIPELINES)
