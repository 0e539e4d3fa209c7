"""Reads Orbweave's settings inside a Scrapy process, where they may also be given as Scrapy settings."""

from scrapy.settings import BaseSettings

from engine.config import PREFIX, Settings, load_settings


def load_scrapy_settings(settings: BaseSettings) -> Settings:
    return load_settings({str(name): settings[name] for name in settings if str(name).startswith(PREFIX)})
