"""The Scrapy runtime: the crawl job, middlewares, logins, rendering and commands."""
