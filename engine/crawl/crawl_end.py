"""The end of a site's crawl: the guard's verdict on what it held, and the pages that nothing leads to any more."""

from collections import defaultdict

from engine.crawl import lifecycle, reachability, removal_guard, trap_review
from engine.crawl.held_redirects import HeldRedirects
from engine.crawl.lifecycle import has_content
from engine.crawl.recording import UNROUTED, Recording, SiteRun
from engine.document import Document
from engine.model import Excluded, Fetched, Reason, Visit
from engine.store.crawl import frontier, held_visits, links, pages, routes, sites, snapshots
from engine.store.crawl import visits as past_visits
from engine.store.crawl.held_visits import Hold
from engine.store.database import Connection
from engine.store.indexing import index_queue

_GONE = (Reason.NOT_FOUND, Reason.SOFT_404)


class CrawlEnd:
    """One run's dealings with the guard."""

    def __init__(self, db: Connection, run: SiteRun) -> None:
        self._run = run
        # What this crawl has let go already, also in the runs that it resumes.
        self._lost = pages.count_removed_since(db, run.site.id, run.since, _GONE)
        self._pages = pages.count_searchable(db, run.site.id) + self._lost
        self._widened = run.deep

    def conclude(self, db: Connection, now: float, *, start_answered: bool) -> list[str]:
        """The hosts that still have work. With none, settling may give some more; if not, the crawl is complete."""
        site_id = self._run.site.id
        if hosts := frontier.hosts(db, site_id):
            return hosts
        trap_review.reopen_fruitful_families(db, self._run.rules, now)
        if hosts := frontier.hosts(db, site_id):
            return hosts
        self.judge(db, finished=True)
        if (hosts := frontier.hosts(db, site_id)) or not self._run.deep:
            return hosts
        if start_answered:
            self._remove_unreachable(db, now)
            sites.update(db, site_id, crawled_at=now)
        sites.update(db, site_id, pass_started=None)
        return []

    def release_edits(self, db: Connection, before: float) -> None:
        """Apply the ordinary edits among the holds from before a time, so that a long crawl shows them as it goes."""
        held, losses = self._sort_out(db)
        self._release(db, [hold for hold in held if hold.page_id not in losses and hold.at < before])

    def judge(self, db: Connection, *, finished: bool) -> None:
        """Apply the holds, or block them. A run that was cut short is judged by the pages that it has seen."""
        held, losses = self._sort_out(db)
        if not held:
            return
        agreed = [hold for hold in held if hold.page_id not in losses or hold.days >= removal_guard.DAYS_TO_AGREE]
        open_holds = [hold for hold in held if hold.page_id in losses and hold.days < removal_guard.DAYS_TO_AGREE]
        # A hold that an earlier run was refused stays until a visit has something to say about it.
        fresh = [hold for hold in open_holds if not hold.blocked or hold.at >= self._run.since]
        count = self._lost + sum(hold.counts for hold in open_holds)
        if not fresh:
            pass
        elif removal_guard.too_many(count, self._pages):
            held_visits.block(db, [hold.page_id for hold in fresh])
        elif removal_guard.too_many(count, self._seen(db)) and not (finished and self._widened):
            if finished:
                # Refreshes that each see a part of a broken site would wear it away, so look at all of it.
                self._widened = True
                frontier.add_unvisited_since(db, self._run.site.id, self._run.rules.depth_limit, self._run.since)
        else:
            self._lost += sum(hold.counts for hold in fresh)
            agreed += fresh
        self._release(db, agreed)

    def _sort_out(self, db: Connection) -> tuple[list[Hold], set[int]]:
        """The holds that can be judged by now, and the ids of those among them that lose a page."""
        held = held_visits.of_site(db, self._run.site.id)
        losses = _losses(db, held)
        moving = [
            hold.page_id
            for hold in held
            if hold.reason is Reason.REDIRECTED and hold.counts and hold.page_id not in losses
        ]
        moves = HeldRedirects(db, self._run, moving, held)
        # A move that was blocked needs no confirming once its new URL works.
        losses = losses.union(moving, (hold.page_id for hold in held if hold.blocked)) - moves.arrived
        return [hold for hold in held if hold.page_id not in moves.under_way], losses

    def _remove_unreachable(self, db: Connection, now: float) -> None:
        """Measure every route again, and hold the removal of the pages that have none within the site's rules."""
        site_id = self._run.site.id
        held = held_visits.of_site(db, site_id)
        unrouted = {hold.page_id for hold in held if hold.reason in UNROUTED}
        links_lost = routes.need_measuring(db, site_id)
        # The stored links are the site's own word only where the guard doubts nothing, and nothing has failed.
        if not (links_lost or unrouted) or len(unrouted) < len(held):
            return
        found = reachability.measure(db, site_id)
        if reachability.may_be_incomplete(db, site_id, found):
            return
        cut_off, texts = reachability.save_depths(db, self._run.rules, found)
        linked = links.keys_linked_from_other_sites(db, site_id, [page.key for page, _ in cut_off])
        visits = [
            Visit(page, verdict, now, page.status)
            for page, verdict in cut_off
            if verdict.reason is not Reason.ORPHANED or page.key not in linked
        ]
        held_visits.drop(db, unrouted - {visit.page.id for visit in visits})
        # Where another URL has the same text, nothing is lost.
        Recording(db, {site_id: self._run}).apply([visit for visit in visits if visit.page.text_hash in texts])
        visits = [visit for visit in visits if visit.page.text_hash not in texts]
        held_visits.put(db, [(visit, _reason(visit), None) for visit in visits if has_content(visit.page)])
        self._retire(db, [visit for visit in visits if not has_content(visit.page)])
        sites.update(db, site_id, links_lost=False)
        self.judge(db, finished=True)

    def _retire(self, db: Connection, visits: list[Visit]) -> None:
        """Stop visiting URLs that are out of the results anyway. One that is gone or has moved still says so."""
        for visit in visits:
            lifecycle.stop_visiting(visit.page, _reason(visit))
        pages.save(db, [visit.page for visit in visits])
        # Their links stay: where the guard holds the pages behind them, nothing may be lost.
        index_queue.mark_targets(db, [visit.page.id for visit in visits if visit.page.reason is _reason(visit)])

    def _seen(self, db: Connection) -> int:
        """The pages in the results that this crawl has looked at."""
        return self._lost + past_visits.count_pages_visited(db, self._run.site.id, self._run.since)

    def _release(self, db: Connection, held: list[Hold]) -> None:
        Recording(db, {self._run.site.id: self._run}).release([hold.page_id for hold in held])


def _reason(visit: Visit) -> Reason:
    assert isinstance(visit.outcome, Excluded)
    return visit.outcome.reason


def _losses(db: Connection, held: list[Hold]) -> set[int]:
    """The holds that remove a page, or make it the same as another that is in the results."""
    alike: dict[int, list[Hold]] = defaultdict(list)
    for hold in held:
        if hold.counts and hold.sameness is not None:
            alike[hold.sameness].append(hold)
    merging = {sameness for sameness, group in alike.items() if len(group) > 1 and not _is_one_page(db, group)}
    return {hold.page_id for hold in held if hold.sameness is None or hold.sameness in merging}


def _is_one_page(db: Connection, group: list[Hold]) -> bool:
    [visit] = held_visits.visits(db, [group[0].page_id])
    # One at a time, since the first two pages of a real outage already differ.
    before = (snapshots.documents(db, [hold.page_id]).get(hold.page_id, Document()) for hold in group)
    return isinstance(visit.outcome, Fetched) and removal_guard.is_one_page(before, visit.outcome.document)
