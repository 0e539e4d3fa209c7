"""`orbweave crawl`."""

from typing import Annotated

import typer

from engine.cli.flags import RUN_FLAGS, SITE_FLAGS, Yes, given, with_flags
from engine.config import load_settings
from engine.errors import BadInput
from engine.operate.crawl_command import become_scrapy, crawl_arguments
from engine.urls import parse_url


@with_flags(SITE_FLAGS | RUN_FLAGS)
def command(
    site: Annotated[
        str | None, typer.Argument(metavar="[URL]", help="A start page, a known site's name, or a build folder.")
    ] = None,
    base: Annotated[str | None, typer.Option(metavar="URL", help="The URL that the build folder is served at.")] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log every request.")] = False,
    yes: Yes = False,
    **options: list[str] | None,
) -> None:
    """Crawl a site, or with no URL, whatever is due on every site."""
    arguments = given(options) | _site_arguments(site, base) | ({"yes": "true"} if yes else {})
    log = ["-L", "DEBUG"] if verbose else ["-L", "WARNING", "-s", "LOG_FORMAT=%(message)s"]
    become_scrapy(load_settings(), *crawl_arguments(arguments), "-s", "ORBWEAVE_PROGRESS=1", *log)


def _site_arguments(site: str | None, base: str | None) -> dict[str, str]:
    if base is None:
        return {} if site is None else {"site": site}
    if not site or "://" in site:
        raise BadInput("--base goes with a folder, like: orbweave crawl ./build --base https://docs.example.org/")
    return {"folder": site, "url": parse_url(base).removesuffix("/index.html").rstrip("/") + "/"}
