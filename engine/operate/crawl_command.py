"""Running the spider from any folder. The engine never imports Scrapy, so a crawl is always its own process."""

import os
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from engine.config import Settings


def scrapy_command(settings: Settings, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """The command line and environment of a Scrapy command in Orbweave's project."""
    environment = {**os.environ, "SCRAPY_SETTINGS_MODULE": "spiders.settings", **settings.as_variables()}
    # -P keeps a folder named `spiders` or `engine` in the working directory from being imported.
    return [sys.executable, "-P", "-m", "crawler", *arguments], environment


def crawl_arguments(options: Mapping[str, object]) -> list[str]:
    return ["crawl", "site", *(part for name, value in options.items() for part in ("-a", f"{name}={value}"))]


def start_crawl(settings: Settings, arguments: Mapping[str, str], **popen: Any) -> "subprocess.Popen[Any]":
    command, environment = scrapy_command(settings, *crawl_arguments(arguments))
    return subprocess.Popen(command, env=environment, **popen)


def become_scrapy(settings: Settings, *arguments: str) -> None:
    """Replace this process, so that signals and the exit status are the crawl's own."""
    command, environment = scrapy_command(settings, *arguments)
    sys.stdout.flush()
    os.execve(command[0], command, environment)
