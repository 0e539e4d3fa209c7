"""Scrapy settings and spiders. Put your own spiders here, beside `site`."""
