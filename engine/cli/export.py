"""`orbweave export`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.config import load_settings
from engine.errors import BadInput, printable
from engine.operate.export.json_lines import write_lines
from engine.operate.export.selection import ExportSelection
from engine.operate.output_files import STANDARD_STREAM, new_file, new_folder
from engine.operate.status import describe_damage
from engine.store.backup.sqlite_copy import at_one_moment
from engine.store.database import Store

_BY_ENDING = {".jsonl": "jsonl", ".ndjson": "jsonl", ".warc": "warc", ".warc.gz": "warc"}


def command(
    target: Annotated[
        Path,
        typer.Argument(
            help="A .jsonl, .warc or .warc.gz file, a folder for a mirror or Markdown, or - for the standard output."
        ),
    ] = STANDARD_STREAM,
    form: Annotated[
        Literal["jsonl", "warc", "mirror", "markdown"] | None,
        typer.Option("--format", help="Default: by the target's name."),
    ] = None,
    site: Annotated[list[str] | None, typer.Option(help="Only the site of this name. May be repeated.")] = None,
    protected: Annotated[bool, typer.Option("--protected", help="Include sites that are not public.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Export the stored pages. The formats are JSON Lines, WARC, Markdown, and a mirror to browse offline."""
    chosen = form or _format_of(target)
    if chosen == "mirror" and target == STANDARD_STREAM:
        raise BadInput("A mirror needs a folder, as in: orbweave export my-mirror")
    if chosen == "markdown" and target == STANDARD_STREAM:
        raise BadInput("Markdown needs a folder, as in: orbweave export my-pages --format markdown")
    with Store(load_settings()) as store, at_one_moment(store) as db:
        selection = ExportSelection(db, site or (), protected=protected)
        count = _write(selection, chosen, target, force)
    lines = [f"Pages exported: {count:,}."]
    lines += [f"Left out: {number:,} {why}." for why, number in selection.left_out.items()]
    if damaged := describe_damage(selection.damaged_urls):
        lines += [f"Left out: {damaged[0]}", *damaged[1:]]
    if selection.withheld:
        lines.append(f"Protected sites left out: {selection.withheld:,}. Name one with --site, or add --protected.")
    if chosen == "mirror":
        lines.append(f"Open {(target / 'index.html').absolute().as_uri()}")
    print(printable("\n".join(lines)), file=sys.stderr)


def _format_of(target: Path) -> str:
    if target == STANDARD_STREAM:
        return "jsonl"
    for ending, form in _BY_ENDING.items():
        if target.name.lower().endswith(ending):
            return form
    if target.suffix and not target.is_dir():
        raise BadInput(
            f"Can't tell a format from the name {target.name}. Add --format jsonl, warc, markdown or mirror."
        )
    return "mirror"


def _write(selection: ExportSelection, form: str, target: Path, force: bool) -> int:
    from engine.operate.export.markdown import write_markdown
    from engine.operate.export.mirror import write_mirror
    from engine.operate.export.warc import write_warc

    if form in ("mirror", "markdown"):
        with new_folder(target, private=selection.private) as folder:
            return write_mirror(selection, folder) if form == "mirror" else write_markdown(selection, folder)
    with new_file(target, replace=force, private=selection.private) as output:
        if form == "warc":
            return write_warc(selection, output, compress=target.suffix.lower() == ".gz")
        return write_lines(selection, output)
