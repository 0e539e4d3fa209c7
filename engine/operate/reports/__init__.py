"""Tables of what a site's owner may want to mend, for the console and `orbweave report`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from engine.errors import BadInput, unknown
from engine.operate.reports import content, links
from engine.operate.reports.report_scope import ReportScope, Row
from engine.operate.spreadsheet import write_csv
from engine.store.backup.sqlite_copy import at_one_moment
from engine.store.database import Store

URL_COLUMNS = frozenset({"url", "found_on", "ends_at", "original"})


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    description: str
    columns: tuple[str, ...]
    rows: Callable[[ReportScope], Iterable[Row]]


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    title: str
    description: str
    columns: tuple[str, ...]
    rows: list[Row]
    total: int  # rows before any limit
    note: str | None = None  # what a quick report has left unchecked


REPORTS = {
    "broken": Report(
        "Broken links",
        "Links that end in an error, with the pages that hold them.",
        ("site", "url", "problem", "status", "ends_at", "found_on", "anchor_text"),
        links.broken,
    ),
    "redirects": Report(
        "Redirects",
        "Where each redirect ends: loops first, then the longest chains.",
        ("site", "url", "hops", "outcome", "via", "ends_at"),
        links.redirects,
    ),
    "duplicates": Report(
        "Duplicates",
        "Pages that say the same as another, or nearly.",
        ("site", "url", "match", "original"),
        content.duplicates,
    ),
    "orphans": Report(
        "Orphans",
        "Pages that no chain of links leads to from the start page.",
        ("site", "url", "title", "problem"),
        links.orphans,
    ),
    "html": Report(
        "HTML problems",
        "Parse errors, missing titles and duplicate ids.",
        ("site", "url", "problem"),
        content.html_problems,
    ),
    "changes": Report(
        "Changes",
        "Pages that were added, changed or removed, newest first.",
        ("site", "url", "title", "change", "at", "reason"),
        content.changes,
    ),
}


def build(
    store: Store,
    name: str,
    site: str | None = None,
    since: str | None = None,
    limit: int | None = None,
    *,
    quick: bool = False,
) -> Table:
    """One report, on the named site or on all. `since` is a date or a span such as 7d.

    With `quick`, the one report that reads every snapshot stops after about a second's worth.
    """
    if name not in REPORTS:
        raise BadInput(unknown("report", name, REPORTS))
    report = REPORTS[name]
    with at_one_moment(store) as db:
        subject = ReportScope(db, site, since, quick)
        rows = list(report.rows(subject))
    return Table(name, report.title, report.description, report.columns, rows[:limit], len(rows), subject.note)


def to_csv(table: Table) -> bytes:
    return write_csv([table.columns, *table.rows])
