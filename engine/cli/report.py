"""`orbweave report`"""

import json
import sys
from dataclasses import asdict
from itertools import groupby
from typing import Annotated, Any

import typer

from engine.cli.json_output import AsJson
from engine.config import load_settings
from engine.errors import BadInput, OrbweaveError, printable
from engine.operate import reports
from engine.operate.reports import REPORTS, Table
from engine.operate.reports.report_scope import DEFAULT_SINCE
from engine.store.crawl import sites
from engine.store.database import Store

TERMINAL_ROWS = 100
OVERVIEW_ROWS = 3


def command(
    name: Annotated[str | None, typer.Argument(help=f"{', '.join(REPORTS)}. With none, an overview.")] = None,
    site: Annotated[str | None, typer.Option(help="Only the site of this name.")] = None,
    since: Annotated[str, typer.Option(help="For changes: a date like 2026-01-31, or a span.")] = DEFAULT_SINCE,
    limit: Annotated[
        int | None, typer.Option(min=0, help=f"Most rows (default: {TERMINAL_ROWS}; all as JSON or CSV).")
    ] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV that is safe in a spreadsheet.")] = False,
    fail_on_broken: Annotated[bool, typer.Option("--fail-on-broken", help="Exit with 1 if a link is broken.")] = False,
) -> None:
    """Report on a site's problems and changes. The reports are listed below."""
    if as_csv and (as_json or not name):
        raise BadInput("--csv takes one report and no --json, as in: orbweave report broken --csv")
    if limit is None and not (name and (as_json or as_csv)):
        limit = TERMINAL_ROWS if name else OVERVIEW_ROWS
    with Store(load_settings()) as store:
        names = [name] if name else REPORTS
        tables = {one: reports.build(store, one, site, since, limit, quick=not name) for one in names}
        if as_csv:
            sys.stdout.buffer.write(reports.to_csv(*tables.values()))
        elif as_json:
            print(json.dumps(_plain(tables[name]) if name else {"reports": list(map(_plain, tables.values()))}))
        else:
            print("\n\n".join(_text(table, since) for table in tables.values()))
        if fail_on_broken:
            _check(store, site, tables.get("broken") or reports.build(store, "broken", site, limit=0))


def _check(store: Store, site: str | None, broken: Table) -> None:
    if broken.total:
        raise OrbweaveError(f"Broken links: {broken.total:,}.")
    with store.read() as db:
        checked = [sites.named(db, site)] if site else sites.every(db)
    # A check that passes because nothing was looked at would hide a mistake in the CI job.
    if not checked:
        raise OrbweaveError("No site has been crawled, so no link was checked. Run: orbweave crawl URL")
    if unfinished := [one.name for one in checked if one.crawled_at is None]:
        raise OrbweaveError(f"The first crawl of {unfinished[0]} hasn't finished, so not every link was checked.")


def _plain(table: Table) -> dict[str, Any]:
    return {**asdict(table), "rows": [dict(zip(table.columns, row, strict=True)) for row in table.rows]}


def _text(table: Table, since: str) -> str:
    """Each URL whole on a line of its own, to click or copy, and what was found about it beneath."""
    title = f"{table.title} since {since}" if table.name == "changes" else table.title
    lines = [f"{title}: {table.total:,}" if table.total else f"{title}: none"]
    for url, rows in groupby(table.rows, key=lambda row: row[1]):
        lines.append(f"  {url}")
        for row in rows:
            cells = zip(table.columns[2:], row[2:], strict=True)
            facts = (f"{column.replace('_', ' ')}: {cell}" for column, cell in cells if cell not in (None, ""))
            lines.append("      " + " ".join(" · ".join(facts).split()))
    if table.note:
        lines.append(f"  {table.note}")
    elif more := table.total - len(table.rows):
        lines.append(f"  … and {more:,} more: orbweave report {table.name} --limit {table.total}")
    return printable("\n".join(lines))
