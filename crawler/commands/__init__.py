"""Scrapy commands that Orbweave replaces."""

from engine.memory import collect_rarely

collect_rarely()  # Scrapy imports this package first, and the imports that follow are a large part of a small crawl
