"""`orbweave pin`."""

import json
import sys
import time
from dataclasses import asdict
from typing import Annotated

import typer

from engine.cli.json_output import AsJson
from engine.config import load_settings
from engine.errors import BadInput, printable
from engine.timestamps import iso

command = typer.Typer(help="Pin or boost a page for a query.", no_args_is_help=True, rich_markup_mode=None)


@command.command()
def add(
    query: str,
    url: str,
    boost: Annotated[float | None, typer.Option(help="Multiply its score by this, and don't put it first.")] = None,
    starts: Annotated[str | None, typer.Option("--from", help="The first day, like 2026-01-31.")] = None,
    ends: Annotated[str | None, typer.Option("--until", help="The last day.")] = None,
) -> None:
    """Put a page first for a query, or multiply its score."""
    from engine.store.database import Store
    from engine.store.users import pins

    with Store(load_settings()) as store, store.write() as db:
        pin = pins.put(db, query, url, boost, starts, ends)
        searchable = pins.has_page(db, pin)
    print(printable(f'{"Boosted" if boost else "Pinned"} {pin.url} for "{pin.query}".'))
    if not searchable:
        print(f"It won't show until it is searchable. Ask `orbweave why {pin.url}`.", file=sys.stderr)


@command.command("list")
def list_pins(as_json: AsJson = False) -> None:
    """List the pins and boosts."""
    from engine.store.database import Store
    from engine.store.users import pins

    with Store(load_settings()) as store, store.read() as db:
        rows = [
            asdict(pin)
            | {"starts": iso(pin.starts), "ends": iso(pin.ends), "active": pin.active(time.time())}
            | {"searchable": pins.has_page(db, pin)}
            for pin in pins.every(db)
        ]
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    for row in rows:
        notes = [
            f"boost {row['boost']:g}" if row["boost"] else "first",
            *(f"{name} {row[name]}" for name in ("starts", "ends") if row[name]),
            *([] if row["active"] else ["not active now"]),
            *([] if row["searchable"] else ["no effect, as the URL is not in the results"]),
        ]
        print(printable(f'"{row["query"]}"  {row["url"]}  ({", ".join(notes)})'))
    if not rows:
        print("No pins. Add one with `orbweave pin add QUERY URL`.")


@command.command()
def remove(query: str, url: Annotated[str | None, typer.Argument()] = None) -> None:
    """Remove a page's pin or boost for a query, or all of the query's."""
    from engine.store.database import Store
    from engine.store.users import pins

    with Store(load_settings()) as store, store.write() as db:
        removed = pins.remove(db, query, url)
    if not removed:
        raise BadInput(f"There is no such pin for {query!r}. See `orbweave pin list`.")
    print(f"Removed {removed} pin{'s' * (removed != 1)}.")
