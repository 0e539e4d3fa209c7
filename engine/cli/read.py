"""`orbweave read`."""

from dataclasses import asdict
from typing import Annotated

import typer

from engine.cli.json_output import AsJson, print_json
from engine.config import load_settings
from engine.errors import printable


def command(
    url: Annotated[str, typer.Argument(help="A stored page's URL. With a #fragment, only that section.")],
    as_json: AsJson = False,
) -> None:
    """Print a stored page or document as Markdown."""
    from engine.search.page_markdown import read_page
    from engine.store.database import Store

    with Store(load_settings()) as store:
        page = read_page(store, url, groups=None)
    if as_json:
        print_json(asdict(page))
    else:
        print(printable(page.markdown))
