"""The end of a site's crawl: judges the held visits, removes unreachable pages, and erases text that has expired."""

import shlex
from collections.abc import Collection

from engine.crawl import lifecycle, reachability, removal_guard, trap_review
from engine.crawl.hold_review import HoldReview
from engine.crawl.recording import Recording, SiteRun, hold_visits
from engine.crawl.removal_guard import NOTICES, UNROUTED, too_many
from engine.model import Excluded, Page, Reason, Visit
from engine.options import DAY
from engine.store.crawl import (
    frontier,
    held_visits,
    kept_snapshots,
    links,
    pages,
    replaced_texts,
    retention,
    routes,
    sites,
    snapshots,
)
from engine.store.crawl.held_visits import Change
from engine.store.database import Connection
from engine.store.indexing import index_queue

_KEPT = f"Their text is kept for {retention.KEPT_FOR / DAY:.0f} days, and each returns with its next good answer."


class CrawlEnd:
    """The closing steps of a crawl.

    It is created when the run begins, to compare the site with its state at that time.
    """

    def __init__(self, db: Connection, run: SiteRun) -> None:
        self._run, self._review = run, HoldReview(db, run)

    def conclude(self, db: Connection, now: float, *, start_answered: bool) -> list[str]:
        """Run the closing steps until one queues more pages.

        Returns the hosts that have work, or none if the crawl is over.
        """
        site_id = self._run.site.id
        steps = (
            lambda: trap_review.reopen_fruitful_families(db, self._run.rules, now),
            # An edit may link to the new URL of a page that seems lost.
            lambda: self._review.release_harmless(db),
            lambda: self.judge(db, finished=True),
        )
        for step in steps:
            if hosts := frontier.hosts(db, site_id):
                return hosts
            step()
        if hosts := frontier.hosts(db, site_id):
            return hosts
        if self._run.deep:
            if start_answered:
                self._remove_unreachable(db, now)
                sites.update(db, site_id, crawled_at=now)
            sites.update(db, site_id, pass_started=None)
        erase_expired_text(db, site_id, now)
        return []

    def release_edits(self, db: Connection, before: float) -> None:
        """Apply the harmless visits that were held before a time, so that a long crawl's edits become searchable as it
        runs.
        """
        self._review.release_edits(db, before)

    def release_named(self, db: Connection, page_ids: Collection[int]) -> None:
        """End a run that fetched only the pages which the operator named."""
        self._review.release_named(db, page_ids)

    def judge(self, db: Connection, *, finished: bool) -> None:
        """Apply or block the held visits. If the run was cut short, only the pages that it has seen are evidence."""
        self._review.judge(db, finished=finished)

    def alarm(self, db: Connection) -> str | None:
        """What the operator must be told, if the crawler is blocked or much of the site has been hidden."""
        site, since, before = self._run.site, self._run.since, self._review.pages_before
        refused = [hold for hold in held_visits.blocked(db, site.id) if hold.change in (*NOTICES, Change.FORBIDDEN)]
        count = sum(hold.at >= since for hold in refused)
        if count and too_many(len(refused), before):
            cause = "is being blocked, or the site is down"
            if site.options.has_credentials:
                login = f" (renew it with `orbweave login {shlex.quote(site.name)}`)" * (site.options.auth == "browser")
                cause = f"is being blocked, or its session has lapsed{login}"
            return (
                f"{site.name}: the crawler {cause}. {count:,} URLs answered with 403 or a notice in place of the page. "
                "Their stored text is kept."
            )
        for reasons, what in (
            ((Reason.NOINDEX,), "now say noindex"),
            ((Reason.ROBOTS,), "are now blocked by robots.txt"),
            ((Reason.HTTP_ERROR, Reason.LOGIN_FAILED, Reason.NOTICE), "are now locked, or have failed for days"),
        ):
            if too_many(count := pages.count_removed_since(db, site.id, since, reasons), before):
                return f"{site.name}: {count:,} of its {before:,} pages {what}, and have left the results. {_KEPT}"
        return None

    def _remove_unreachable(self, db: Connection, now: float) -> None:
        """Find the pages that links no longer reach within the site's rules, and hand their removal to the removal
        guard.
        """
        site_id = self._run.site.id
        held = held_visits.of_site(db, site_id)
        unrouted = {hold.page_id for hold in held if hold.reason in UNROUTED}
        # The stored links may be out of date while any visit is held, or a page on a route is failing.
        if not (routes.need_measuring(db, site_id) or unrouted) or len(unrouted) < len(held):
            return
        found = reachability.measure(db, site_id)
        if reachability.may_be_incomplete(db, site_id, found):
            return
        cut_off, texts = reachability.save_depths(db, self._run.rules, found)
        linked = links.keys_linked_from_other_sites(db, site_id, [page.key for page, _ in cut_off])
        leaving = [(page, why) for page, why in cut_off if why.reason is not Reason.ORPHANED or page.key not in linked]
        held_visits.drop(db, unrouted - {page.id for page, _ in leaving})
        # Where another URL has the same text, nothing is lost.
        copies = [Visit(page, why, now, page.status) for page, why in leaving if page.text_hash in texts]
        Recording(db, {site_id: self._run}).apply(copies)
        leaving = [(page, why) for page, why in leaving if page.text_hash not in texts]
        waiting = [
            (removal_guard.new_hold(page, Change.REMOVAL, why.reason, now), Visit(page, why, now, page.status))
            for page, why in leaving
            if lifecycle.has_content(page)
        ]
        hold_visits(db, waiting)
        _stop_visiting(db, [(page, why) for page, why in leaving if not lifecycle.has_content(page)])
        sites.update(db, site_id, links_lost=False)
        self.judge(db, finished=True)


def erase_expired_text(db: Connection, site_id: int, now: float) -> None:
    """Erase old replaced texts, and the snapshots, titles and links of pages that left the results long enough ago."""
    replaced_texts.erase_expired(db, site_id, now)
    expired = pages.by_ids(db, kept_snapshots.expired(db, site_id, now))
    snapshots.erase(db, expired)
    for page in expired.values():
        page.title = None
    pages.save(db, expired.values())
    locked = [page.id for page in expired.values() if lifecycle.is_closed(page)]
    if links.replace(db, {page_id: {} for page_id in locked}, now).targets:
        sites.update(db, site_id, links_lost=True)


def _stop_visiting(db: Connection, unreachable: list[tuple[Page, Excluded]]) -> None:
    """Stop fetching unreachable URLs that are already out of the results.

    Their links are kept, because the removal guard may still hold the pages that they lead to.
    """
    for page, why in unreachable:
        lifecycle.stop_visiting(page, why.reason)
    pages.save(db, [page for page, _ in unreachable])
    index_queue.mark_targets(db, [page.id for page, why in unreachable if page.reason is why.reason])
