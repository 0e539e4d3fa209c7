"""`scrapy parse`, which takes any URL and stores nothing."""

from scrapy.commands import parse

from crawler.preview import PREVIEW_SETTINGS


class Command(parse.Command):
    default_settings = parse.Command.default_settings | PREVIEW_SETTINGS
