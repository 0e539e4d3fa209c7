"""Scrapy's command line with Orbweave's settings, whatever scrapy.cfg lies in the working directory."""

import sys

from engine.memory import collect_rarely

if __name__ == "__main__":
    collect_rarely()  # before the imports, which are a large part of a small crawl
    from scrapy.cmdline import execute
    from scrapy.settings import Settings

    settings = Settings()
    settings.setmodule("spiders.settings", priority="project")
    execute(["scrapy", *sys.argv[1:]], settings)
