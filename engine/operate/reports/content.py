"""Reports on what pages hold."""

from collections.abc import Iterator

from engine.document import Resource
from engine.model import Page, Reason
from engine.operate.reports.report_scope import ReportScope, Row
from engine.store.crawl import pages, snapshots
from engine.store.reports import report_queries
from engine.timestamps import iso

QUICK_HTML_BYTES = 5 * 2**20


def duplicates(subject: ReportScope) -> list[Row]:
    exact = report_queries.with_reason(subject.db, subject.site_id, Reason.DUPLICATE)
    pairs = [(page.id, "exact", page.target_id) for page in exact if page.target_id]
    pairs += [
        (copy, "near", original) for copy, original in report_queries.near_duplicates(subject.db, subject.site_id)
    ]
    known = pages.by_ids(subject.db, {page_id for copy, _, original in pairs for page_id in (copy, original)})
    rows = [subject.row(known[copy], match, known[one].url) for copy, match, one in pairs if one in known]
    return sorted(rows, key=lambda row: (row[0], row[3], row[1]))


def html_problems(subject: ReportScope) -> list[Row]:
    from engine.extract.html.markup_problems import parse_errors

    rows, bytes_read = [], 0
    for checked, page in enumerate(report_queries.html_pages(subject.db, subject.site_id)):
        if subject.quick and bytes_read > QUICK_HTML_BYTES:
            subject.note = f"Only the first {checked:,} pages were checked. For all, run: orbweave report html"
            break
        if snapshot := snapshots.get(subject.db, page.id):
            errors = parse_errors(Resource(page.url, snapshot.body, snapshot.headers))
            rows += [subject.row(page, problem) for problem in [*snapshot.document.html_problems, *errors]]
            bytes_read += len(snapshot.body)
    return sorted(rows, key=lambda row: row[:2])


def changes(subject: ReportScope) -> Iterator[Row]:
    events = []
    for batch in report_queries.touched_since(subject.db, subject.site_id, subject.since):
        for page in batch:
            change, at = _latest_change(page)
            if at is not None and at >= subject.since:
                reason = page.reason.value if change == "removed" else None
                events.append((at, subject.row(page, page.title, change, iso(at), reason)))
    return (row for _, row in sorted(events, key=lambda event: -event[0]))


def _latest_change(page: Page) -> tuple[str, float | None]:
    if not page.searchable:
        return "removed", page.removed_at
    return ("added", page.added_at) if page.changed_at is None else ("changed", page.changed_at)
