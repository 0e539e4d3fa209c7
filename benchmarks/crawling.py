"""Starts a crawl for a benchmark, which then waits for it or kills it."""

import subprocess
from collections.abc import Mapping
from typing import Any

from engine.config import Settings
from engine.operate.crawl_command import crawl_arguments, scrapy_command


def start_crawl(settings: Settings, arguments: Mapping[str, str], **popen: Any) -> "subprocess.Popen[Any]":
    command, environment = scrapy_command(settings, *crawl_arguments(arguments))
    return subprocess.Popen(command, env=environment, **popen)
