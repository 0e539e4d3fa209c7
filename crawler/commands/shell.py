"""`scrapy shell`, which takes any URL and stores nothing."""

from scrapy.commands import shell

from crawler.preview import PREVIEW_SETTINGS


class Command(shell.Command):
    default_settings = shell.Command.default_settings | PREVIEW_SETTINGS
