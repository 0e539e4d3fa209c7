"""`orbweave reindex`."""

import sys
from contextlib import closing
from typing import Annotated

import typer

from engine.config import load_settings
from engine.errors import printable
from engine.index.sync import Sync
from engine.operate.status import counted, describe_damage
from engine.store import damage
from engine.store.database import Store

_SHOWN = 10


def command(
    extract: Annotated[
        bool, typer.Option("--extract", help="First extract each page again from its snapshot.")
    ] = False,
) -> None:
    """Build the index again from the store. Nothing is fetched, and searches go on meanwhile."""
    from engine.operate.reextraction import extract_again, extract_outdated

    with Store(load_settings()) as store, closing(Sync(store)) as sync:
        result = extract_again(store) if extract else extract_outdated(store)
        if extract or result.pages:
            print(f"Extracted {counted(result.pages, 'page')} again.")
        _warn("Kept the old text of", result.kept)
        report = sync.rebuild()
        with store.read() as db:
            damaged = damage.recorded_urls(db)
    print(f"Indexed {counted(report.written, 'document')}.")
    _warn("The index rejected", report.rejected)
    for line in describe_damage(damaged):
        print(printable(line), file=sys.stderr)


def _warn(what: str, causes: dict[str, str]) -> None:
    for url, cause in list(causes.items())[:_SHOWN]:
        print(printable(f"{what} {url}: {cause}"), file=sys.stderr)
    if len(causes) > _SHOWN:
        print(f"{what} {len(causes) - _SHOWN:,} more.", file=sys.stderr)
