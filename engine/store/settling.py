"""The end of a site's crawl: the guard's verdict on what it held, and the pages that nothing leads to any more."""

from collections import Counter
from collections.abc import Iterator

from sqlalchemy import Boolean, func, select

from engine.crawl import guard
from engine.crawl.admission import step
from engine.crawl.lifecycle import has_content
from engine.crawl.routes import shortest_routes
from engine.model import Excluded, Page, Reason, Role, Visit
from engine.store import frontier, holds, links, marks, pages, sites
from engine.store.database import Connection
from engine.store.holds import Hold
from engine.store.recording import UNROUTED, Recording, SiteRun
from engine.store.tables import crawl as tables

_column = tables.pages.c
_NOWHERE = (Reason.DEAD_NAME, Reason.PRIVATE_ADDRESS)


class Settlement:
    """One run's dealings with the guard."""

    def __init__(self, db: Connection, run: SiteRun) -> None:
        self._run = run
        self._pages = pages.count_searchable(db, run.site.id)
        self._lost = 0  # what this run has let go already
        self._widened = run.deep

    def conclude(self, db: Connection, now: float, *, start_answered: bool) -> list[str]:
        """The hosts that still have work. With none, settling may give some more; if not, the crawl is complete."""
        site_id = self._run.site.id
        if hosts := frontier.hosts(db, site_id):
            return hosts
        self.judge(db, finished=True)
        if (hosts := frontier.hosts(db, site_id)) or not self._run.deep:
            return hosts
        if start_answered:
            self._survey(db, now)
            sites.update(db, site_id, crawled_at=now)
        sites.update(db, site_id, pass_started=None)
        return []

    def release_edits(self, db: Connection, before: float) -> None:
        """Apply the ordinary edits among the holds from before a time, so that a long crawl shows them as it goes."""
        held = holds.of_site(db, self._run.site.id)
        losses = _losses(held)
        self._release(db, [hold for hold in held if hold.page_id not in losses and hold.at < before])

    def judge(self, db: Connection, *, finished: bool) -> None:
        """Apply the holds, or block them. A run that was cut short is judged by the pages that it has seen."""
        held = holds.of_site(db, self._run.site.id)
        if not held:
            return
        losses = _losses(held)
        agreed = [hold for hold in held if hold.page_id not in losses or hold.days >= guard.DAYS_TO_AGREE]
        open_holds = [hold for hold in held if hold.page_id in losses and hold.days < guard.DAYS_TO_AGREE]
        # A hold that an earlier run was refused stays until a visit has something to say about it.
        fresh = [hold for hold in open_holds if not hold.blocked or hold.at >= self._run.since]
        count = self._lost + sum(hold.counts for hold in open_holds)
        if not fresh:
            pass
        elif guard.too_many(count, self._pages):
            holds.block(db, [hold.page_id for hold in fresh])
        elif guard.too_many(count, self._seen(db)) and not (finished and self._widened):
            if finished:
                # Refreshes that each see a part of a broken site would wear it away, so look at all of it.
                self._widened = True
                frontier.add_unvisited_since(db, self._run.site.id, self._run.rules.depth_limit, self._run.since)
        else:
            self._lost += sum(hold.counts for hold in fresh)
            agreed += fresh
        self._release(db, agreed)

    def _survey(self, db: Connection, now: float) -> None:
        """Measure every route again, and hold the removal of the pages that have none."""
        site = self._run.site
        unrouted = {hold.page_id for hold in holds.of_site(db, site.id) if hold.reason in UNROUTED}
        links_lost = db.scalar(select(tables.sites.c.links_lost).where(tables.sites.c.id == site.id))
        if not (links_lost or unrouted) or not self._is_complete(db):
            return
        cut_off = list(self._cut_off(db))
        linked = links.keys_linked_from_other_sites(db, site.id, [page.key for page, _ in cut_off])
        visits = [Visit(page, verdict, now, page.status) for page, verdict in cut_off if page.key not in linked]
        holds.drop(db, unrouted - {visit.page.id for visit in visits})
        holds.put(db, [(visit, _reason(visit), None) for visit in visits if has_content(visit.page)])
        self._retire(db, [visit for visit in visits if not has_content(visit.page)])
        sites.update(db, site.id, links_lost=False)
        self.judge(db, finished=True)

    def _cut_off(self, db: Connection) -> Iterator[tuple[Page, Excluded]]:
        site = self._run.site
        own = _column.site_id == site.id
        roles, roots = {}, []
        for page_id, role, root in db.execute(select(_column.id, _column.role, _column.root).where(own)):
            roles[page_id] = Role(role)
            roots += [page_id] * root
        graph = links.graph(db, roles)

        def links_of(source: int) -> Iterator[tuple[int, int]]:
            ends = iter(graph.get(source, ()))
            return (
                (target, step(flags, roles[source], roles[target])) for target, flags in zip(ends, ends, strict=True)
            )

        routes = shortest_routes(roots, links_of)
        limit = max(site.options.depth, self._run.rules.depth_limit)
        for batch in pages.batches(db, own):
            moved = []
            for page in batch:
                route = routes.get(page.id)
                if route and route != (page.depth, page.found_on):
                    page.depth, page.found_on = route
                    moved.append(page)
                if page.next_visit is not None and route is None:
                    yield page, Excluded(Reason.ORPHANED)
                elif page.next_visit is not None and page.depth > limit and (refusal := self._run.rules.refusal(page)):
                    yield page, Excluded(Reason.TOO_DEEP, refusal.detail)
            pages.save(db, moved)

    def _retire(self, db: Connection, visits: list[Visit]) -> None:
        """Stop visiting URLs that are out of the results anyway. One that is gone or has moved still says so."""
        known = (Reason.NOT_FOUND, Reason.REDIRECTED)
        for visit in visits:
            visit.page.next_visit = None
        pages.save(db, [visit.page for visit in visits if visit.page.reason in known])
        blocked = [visit for visit in visits if visit.page.reason not in known]
        # Their links stay: where the guard holds the pages behind them, nothing may be lost.
        for visit in blocked:
            visit.page.reason, visit.page.detail = _reason(visit), None
            visit.page.etag = visit.page.last_modified = visit.page.body_hash = None
        pages.save(db, [visit.page for visit in blocked])
        marks.mark_targets(db, [visit.page.id for visit in blocked])

    def _is_complete(self, db: Connection) -> bool:
        """Whether the stored links are the site's own word: nothing failed, and the guard doubts nothing."""
        site_id = self._run.site.id
        failing = [_column.failing_since.is_not(None), _column.role != Role.EMBED, _column.next_visit.is_not(None)]
        # A URL that has only ever been forbidden or nowhere can't be the way to other pages.
        refused = _column.status.in_((400, 401, 403, 405, 451)) | _column.reason.in_(_NOWHERE)
        failing.append(_column.body_hash.is_not(None) | ~func.coalesce(refused, False, type_=Boolean))
        doubted = any(hold.reason not in UNROUTED for hold in holds.of_site(db, site_id))
        return not doubted and not db.scalar(select(func.count()).where(_column.site_id == site_id, *failing))

    def _seen(self, db: Connection) -> int:
        """The pages in the results that this crawl has looked at."""
        visited = select(tables.visits.c.page_id).where(tables.visits.c.page_id == _column.id)
        recently = visited.where(tables.visits.c.at >= self._run.since).exists()
        own = (_column.site_id == self._run.site.id, _column.searchable, _column.role == Role.PAGE)
        return self._lost + (db.scalar(select(func.count()).where(*own, recently)) or 0)

    def _release(self, db: Connection, held: list[Hold]) -> None:
        Recording(db, {self._run.site.id: self._run}).release([hold.page_id for hold in held])


def _reason(visit: Visit) -> Reason:
    assert isinstance(visit.outcome, Excluded)
    return visit.outcome.reason


def _losses(held: list[Hold]) -> set[int]:
    """The holds that remove a page, or make it the same as another that is in the results."""
    alike = Counter(hold.sameness for hold in held if hold.counts)
    return {hold.page_id for hold in held if hold.sameness is None or alike[hold.sameness] > 1 or hold.blocked}
