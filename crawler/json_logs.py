"""An add-on that writes a crawl's log as JSON when ORBWEAVE_LOG_FORMAT is json."""

import logging

from scrapy.settings import BaseSettings

from crawler.orbweave_settings import load_scrapy_settings
from engine.errors import BadInput
from engine.operate.logs import JsonFormatter


class JsonLogs:
    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        """Set up the log format. This is an add-on because an extension would load after Scrapy's first log lines."""
        try:
            ours = load_scrapy_settings(settings)
        except BadInput:
            return  # the spider reports it
        path = settings.get("LOG_FILE")
        if ours.log_format != "json" or not (path or settings.getbool("LOG_ENABLED")):
            return
        handler = logging.FileHandler(path, encoding="utf-8") if path else logging.StreamHandler()
        handler.setFormatter(JsonFormatter())
        handler.setLevel(settings["LOG_LEVEL"])
        logging.basicConfig(level=logging.NOTSET, handlers=[handler], force=True)
        settings.set("LOG_INSTALL_ROOT_HANDLER", False, "cmdline")
