"""The Scrapy runtime: the crawl job, middlewares, logins, rendering and commands."""

from engine.name_clash import refuse_to_hide_project

refuse_to_hide_project(__name__)
