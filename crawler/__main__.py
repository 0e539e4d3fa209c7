"""Scrapy's command line with Orbweave's settings, whatever scrapy.cfg lies in the working directory."""

import sys

from scrapy.cmdline import execute
from scrapy.settings import Settings

if __name__ == "__main__":
    settings = Settings()
    settings.setmodule("spiders.settings", priority="project")
    execute(["scrapy", *sys.argv[1:]], settings)
