"""`orbweave refresh`."""

from dataclasses import asdict
from typing import Annotated

import typer

from engine.cli.json_output import AsJson, print_json
from engine.config import load_settings
from engine.errors import Unavailable, printable
from engine.operate.refresh import refresh
from engine.store.database import Store


def command(
    urls: Annotated[list[str], typer.Argument(metavar="URL...", help="Pages that are new, changed or removed.")],
    as_json: AsJson = False,
) -> None:
    """Fetch just these URLs now, within their sites. Pages that are gone leave the results at once."""
    with Store(load_settings()) as store:
        results = refresh(store, urls)
    if as_json:
        print_json(list(map(asdict, results)))
    else:
        for result in results:
            print(printable(f"{result.url}: {result.message}"))
    if missed := [result for result in results if not result.fetched]:
        raise Unavailable(f"{len(missed):,} of {len(results):,} not refreshed. {missed[0].url}: {missed[0].message}")
