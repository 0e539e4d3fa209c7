"""`scrapy fetch`, which takes any URL and stores nothing."""

from scrapy.commands import fetch

from crawler.preview import PREVIEW_SETTINGS


class Command(fetch.Command):
    default_settings = fetch.Command.default_settings | PREVIEW_SETTINGS
