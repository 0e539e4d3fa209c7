"""Reports on how pages lead to one another."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.model import Page, Reason, Role
from engine.operate.reports.report_scope import ReportScope, Row
from engine.store.crawl import pages
from engine.store.database import Connection
from engine.store.reports import report_queries

LOOP = "redirect_loop"

_BROKEN = (
    Reason.NOT_FOUND,
    Reason.SOFT_404,
    Reason.HTTP_ERROR,
    Reason.TIMEOUT,
    Reason.UNREACHABLE,
    Reason.DEAD_NAME,
    Reason.CERTIFICATE,
    Reason.BAD_REDIRECT,
)


@dataclass(frozen=True, slots=True)
class _Route:
    """The pages that a request passes, from the URL that was asked for to the one that answers."""

    steps: list[Page]
    loops: bool

    @property
    def end(self) -> Page:
        return self.steps[-1]

    @property
    def outcome(self) -> str:
        return LOOP if self.loops else self.end.reason.value

    @property
    def broken(self) -> bool:
        return self.loops or self.end.reason in _BROKEN


class _Routes:
    """Every redirect and failure that the store knows, of all sites: one site's link may break on another."""

    def __init__(self, db: Connection) -> None:
        self.redirects = report_queries.with_reason(db, None, Reason.REDIRECTED)
        self.known = {page.id: page for page in [*self.redirects, *report_queries.failing(db, _BROKEN)]}
        self._by_key = {page.key: page for page in self.known.values()}
        self._targets = pages.by_ids(db, {page.target_id for page in self.known.values() if page.target_id})
        elsewhere = (page for page in report_queries.with_keys(db, self._by_key) if page.reason == Reason.OUT_OF_SCOPE)
        self.starts = {page.id: page for page in elsewhere} | self.known

    def follow(self, start: Page) -> _Route:
        steps = {start.id: self._best_known(start)}
        page = steps[start.id]
        while page.reason in (Reason.REDIRECTED, Reason.BAD_REDIRECT) and page.target_id in self._targets:
            page = self._best_known(self._targets[page.target_id])
            if page.id in steps:
                return _Route([*steps.values(), page], loops=True)
            steps[page.id] = page
        return _Route(list(steps.values()), loops=False)

    def _best_known(self, page: Page) -> Page:
        if page.reason == Reason.OUT_OF_SCOPE:
            return self._by_key.get(page.key, page)
        return self.known.get(page.id, page)


def broken(subject: ReportScope) -> list[Row]:
    routes = _Routes(subject.db)
    followed = {page.id: routes.follow(page) for page in routes.starts.values() if subject.covers(page)}
    failed = {page_id: route for page_id, route in followed.items() if route.broken}

    def row(page_id: int, found_on: str | None, text: str) -> Row:
        route = failed[page_id]
        ends_at = route.end.url if len(route.steps) > 1 else None
        return subject.row(routes.starts[page_id], route.outcome, route.end.status, ends_at, found_on, text)

    # No link leads to a start page, yet nothing is more broken than a site that has lost it.
    rows = [row(page.id, None, "") for page in map(routes.starts.__getitem__, failed) if _is_start(page)]
    for target_id, source_id, source_url, text in report_queries.links_to(subject.db, failed):
        if source_id not in failed:
            rows.append(row(target_id, source_url, " | ".join(text.splitlines())))
    return sorted(rows, key=lambda row: (row[:2], row[5] or ""))


def _is_start(page: Page) -> bool:
    return page.root and page.role == Role.PAGE


def redirects(subject: ReportScope) -> Iterator[Row]:
    routes = _Routes(subject.db)
    redirecting = (page for page in routes.known.values() if page.reason in (Reason.REDIRECTED, Reason.BAD_REDIRECT))
    followed = [routes.follow(page) for page in redirecting if subject.covers(page) and page.role != Role.SITEMAP]
    for route in sorted(followed, key=lambda route: (not route.loops, -len(route.steps), route.steps[0].url)):
        start, *rest = route.steps
        via = " ".join(step.url for step in rest[:-1])
        yield subject.row(start, max(len(rest), 1), route.outcome, via, route.end.url if rest else None)


def orphans(subject: ReportScope) -> list[Row]:
    unreached = report_queries.unreached(subject.db, subject.site_id)
    listed = report_queries.listed(subject.db, (page.id for page in unreached))
    removed = [
        page for page in report_queries.with_reason(subject.db, subject.site_id, Reason.ORPHANED) if page.visited_at
    ]
    rows = [subject.row(page, page.title, "only_listed" if page.id in listed else "unreached") for page in unreached]
    rows += [subject.row(page, page.title, "removed") for page in removed if page.role == Role.PAGE]
    return sorted(rows, key=lambda row: row[:2])
