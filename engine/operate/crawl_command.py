"""Running the spider from any folder. The engine never imports Scrapy, so a crawl is always its own process."""

import os
import subprocess
import sys
from collections.abc import Mapping

from engine.config import Settings
from engine.errors import BadInput, CrawlFailed


def scrapy_command(settings: Settings, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """The command line and environment of a Scrapy command in Orbweave's project."""
    environment = {**os.environ, "SCRAPY_SETTINGS_MODULE": "spiders.settings", **settings.as_variables()}
    # -P keeps a folder named `spiders` or `engine` in the working directory from being imported.
    return [sys.executable, "-P", "-m", "crawler", *arguments], environment


def crawl_arguments(options: Mapping[str, object]) -> list[str]:
    return ["crawl", "site", *(part for name, value in options.items() for part in ("-a", f"{name}={value}"))]


def run_crawl(settings: Settings, options: Mapping[str, object]) -> None:
    """Wait for a crawl that prints nothing and asks nothing. Its problems are raised."""
    command, environment = scrapy_command(settings, *crawl_arguments(options), "--nolog")
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        problems = " ".join(line.removeprefix("orbweave: ") for line in lines if line.startswith("orbweave: "))
        message = problems or " ".join([f"The crawl ended with the status {done.returncode}.", *lines[-1:]])
        raise BadInput(message) if done.returncode == 2 else CrawlFailed(message)


def become_scrapy(settings: Settings, *arguments: str) -> None:
    """Replace this process with a Scrapy command, so that signals and the exit status belong to the crawl."""
    command, environment = scrapy_command(settings, *arguments)
    sys.stdout.flush()
    os.execve(command[0], command, environment)
