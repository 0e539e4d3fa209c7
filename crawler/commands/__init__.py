"""Scrapy commands that Orbweave replaces."""
