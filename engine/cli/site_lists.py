"""`orbweave site import` and `orbweave site export`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.cli.flags import Yes
from engine.config import load_settings
from engine.errors import BadInput, printable
from engine.operate.confirmation import with_confirmation
from engine.operate.output_files import STANDARD_STREAM, new_file
from engine.operate.site_changes import update_index
from engine.operate.site_lists import importing, reading
from engine.operate.site_lists.entries import Listing
from engine.operate.site_lists.writing import WRITERS
from engine.operate.status import counted
from engine.store.crawl import sites
from engine.store.database import Store

SHOWN_PROBLEMS = 50


def import_sites(
    file: Annotated[Path, typer.Argument(help="A list of URLs, CSV or TOML; - is the standard input.")],
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Import the good rows even if some are bad.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
    encoding: Annotated[str | None, typer.Option(help="The file's encoding, if it is not Unicode.")] = None,
    yes: Yes = False,
) -> None:
    """Add or change many sites from a file."""
    listing = _read(file, encoding)
    with Store(load_settings()) as store:
        plan = importing.plan_import(store, listing)
        _show_lines(listing, plan)
        if plan.problems and not (skip_bad and (plan.added or plan.changed or plan.unchanged)):
            advice = "" if skip_bad else " Mend the file, or import the rest with --skip-bad."
            raise BadInput(f"Nothing was imported, as {file} has {counted(len(plan.problems), 'bad row')}.{advice}")
        if dry_run:
            for loss in importing.severe_losses(store, plan):
                print(printable(loss))
            print(f"Nothing was imported. Without --dry-run: {_summary(plan)}.")
            return
        with_confirmation(lambda yes: importing.apply(store, plan, yes=yes), yes=yes)
        print(f"Imported: {_summary(plan)}.")
        update_index(store)
    if plan.added:
        print("Crawl the new sites with: orbweave crawl")


def _read(file: Path, encoding: str | None) -> Listing:
    try:
        with sys.stdin.buffer if file == STANDARD_STREAM else file.open("rb") as source:
            listing = reading.read(source.read(reading.MAX_BYTES + 1), file.suffix, encoding)
    except OSError as error:
        raise BadInput(f"Can't read {file}: {error.strerror}.") from None
    except BadInput as error:
        raise BadInput(f"Nothing was imported from {file}: {error}") from None
    if not listing.entries and not listing.problems:
        raise BadInput(f"{file} names no site. Write one URL to a line, CSV with a url column, or [[site]] tables.")
    return listing


def _show_lines(listing: Listing, plan: importing.ImportPlan) -> None:
    for messages in (listing.notes, plan.problems):
        for line, message in sorted(messages.items())[:SHOWN_PROBLEMS]:
            print(f"line {line}: {printable(message)}", file=sys.stderr)
    if len(plan.problems) > SHOWN_PROBLEMS:
        print(f"… and {counted(len(plan.problems) - SHOWN_PROBLEMS, 'more bad row')}.", file=sys.stderr)


def _summary(plan: importing.ImportPlan) -> str:
    parts = [
        f"{counted(len(plan.added), 'site')} added",
        f"{len(plan.changed):,} changed",
        f"{plan.unchanged:,} unchanged",
    ]
    if plan.repeated:
        parts.append(f"{counted(plan.repeated, 'repeat')} ignored")
    if plan.problems:
        parts.append(f"{counted(len(plan.problems), 'bad row')} skipped")
    return ", ".join(parts)


def export_sites(
    file: Annotated[Path, typer.Argument(help="Where to write; - is the standard output.")] = STANDARD_STREAM,
    form: Annotated[Literal["csv", "toml"] | None, typer.Option("--format", help="Default: by name, else csv.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write every site and its options to a file. `site import` reads it back."""
    write = WRITERS.get(form or file.suffix.lower().removeprefix("."), WRITERS["csv"])
    with Store(load_settings()) as store, store.read() as db:
        every = sites.every(db)
    with new_file(file, replace=force) as output:
        output.write(write(every))
    if file != STANDARD_STREAM:
        print(f"Wrote {counted(len(every), 'site')} to {printable(str(file))}.")
