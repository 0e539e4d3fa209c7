"""`orbweave crawl`."""

from typing import Annotated

import typer

from engine.cli.flags import RUN_FLAGS, SITE_FLAGS, Yes, given, with_flags
from engine.config import load_settings
from engine.operate.crawl_command import become_scrapy, crawl_arguments


@with_flags(SITE_FLAGS | RUN_FLAGS)
def command(
    site: Annotated[str | None, typer.Argument(metavar="[URL]", help="A start page, or a known site's name.")] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log every request.")] = False,
    yes: Yes = False,
    **options: list[str] | None,
) -> None:
    """Crawl a site, or with no URL, whatever is due on every site."""
    arguments = given(options) | ({} if site is None else {"site": site}) | ({"yes": "true"} if yes else {})
    log = ["-L", "DEBUG"] if verbose else ["-L", "WARNING", "-s", "LOG_FORMAT=%(message)s"]
    become_scrapy(load_settings(), *crawl_arguments(arguments), "-s", "ORBWEAVE_PROGRESS=1", *log)
