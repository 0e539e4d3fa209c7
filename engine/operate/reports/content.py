"""Reports on what pages hold."""

from collections.abc import Iterator

from engine.model import Page, Reason
from engine.operate.reports.subject import Row, Subject
from engine.operate.timestamps import iso
from engine.store import findings, pages, snapshots


def duplicates(subject: Subject) -> list[Row]:
    copies = [
        (page, "exact", page.target_id) for page in findings.with_reason(subject.db, subject.site_id, Reason.DUPLICATE)
    ]
    originals = pages.by_ids(subject.db, {original for _, _, original in copies if original})
    rows = [subject.row(page, match, originals[one].url) for page, match, one in copies if one in originals]
    return sorted(rows, key=lambda row: (row[0], row[3], row[1]))


def html_problems(subject: Subject) -> list[Row]:
    rows = []
    for batch in findings.html_pages(subject.db, subject.site_id):
        documents = snapshots.documents(subject.db, [page.id for page in batch])
        for page in batch:
            if document := documents.get(page.id):
                rows += [subject.row(page, problem) for problem in document.html_problems]
    return sorted(rows, key=lambda row: row[:2])


def changes(subject: Subject) -> Iterator[Row]:
    events = []
    for batch in findings.touched_since(subject.db, subject.site_id, subject.since):
        for page in batch:
            change, at = _net_change(page, subject.since)
            if at is not None and at >= subject.since:
                reason = page.reason.value if change == "removed" else None
                events.append((at, subject.row(page, page.title, change, iso(at), reason)))
    return (row for _, row in sorted(events, key=lambda event: -event[0]))


def _net_change(page: Page, since: float) -> tuple[str, float | None]:
    if not page.searchable:
        return "removed", page.removed_at
    if page.added_at is not None and page.added_at >= since:
        return "added", page.added_at
    return "changed", page.changed_at
