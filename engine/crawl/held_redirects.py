"""Checks held redirects. A page counts as moved only once its new URL has been fetched and has a text of its own."""

import time
from collections import Counter
from collections.abc import Sequence

from engine.crawl import removal_guard, sign_in
from engine.crawl.admission import MAX_REDIRECTS, REDIRECT
from engine.crawl.cross_site_links import OtherSites
from engine.crawl.fingerprints import links_by_identity
from engine.crawl.lifecycle import has_content
from engine.crawl.link_following import LinkFollower, LinkSource
from engine.crawl.recording import SiteRun
from engine.document import Document
from engine.model import Fetched, Page, Reason, Redirected, Role
from engine.store.crawl import frontier, held_visits, pages, snapshots
from engine.store.crawl.held_visits import Hold
from engine.store.database import Connection, chunks
from engine.urls import url_key


class HeldRedirects:
    """Queues the redirect targets of the `moving` pages, and sorts those pages by how their targets answered."""

    def __init__(self, db: Connection, run: SiteRun, moving: Sequence[int], held: Sequence[Hold]) -> None:
        self._db, self._run = db, run
        self._held = {hold.page_id: hold.reason for hold in held}
        self._targets: dict[int, int] = {}
        self._arrivals: dict[int, int] = {}  # by page id, the text or else the page that it has come to
        self.under_way: set[int] = set()  # the pages whose new URL is still in the frontier
        for chunk in chunks(moving, 200):
            self._queue_targets(chunk)
        ends = self._targets
        for _ in range(MAX_REDIRECTS):
            ends = self._step(ends)
        crowd = Counter(self._arrivals.values())
        self.arrived = {page_id for page_id, end in self._arrivals.items() if crowd[end] == 1}

    def _queue_targets(self, page_ids: Sequence[int]) -> None:
        sources = [
            LinkSource(
                visit.page, None, {key: link for key, link in links_by_identity(visit).items() if link.flags & REDIRECT}
            )
            for visit in held_visits.visits(self._db, page_ids)
        ]
        follower = LinkFollower(self._db, {self._run.site.id: self._run.rules}, OtherSites(), time.time())
        outgoing = follower.follow(sources)
        follower.finish()
        self._targets |= {page_id: target_id for page_id, links in outgoing.items() for target_id in links}

    def _step(self, ends: dict[int, int]) -> dict[int, int]:
        """Check the current target of each redirect. Returns the next hop for those whose target redirects again."""
        reached = pages.by_ids(self._db, set(ends.values()))
        frontier.add(self._db, [page.id for page in reached.values() if self._may_have_come_back(page)])
        waiting = frontier.among(self._db, reached)
        onward = {}
        for page_id, end_id in ends.items():
            end, is_held = reached[end_id], end_id in self._held
            reason = self._held.get(end_id, end.reason)
            if end_id in waiting:
                self.under_way.add(page_id)
            elif reason is Reason.REDIRECTED and (hop := self._targets.get(end_id) if is_held else end.target_id):
                onward[page_id] = hop
            elif not is_held and has_content(end):
                self._arrivals[page_id] = end.text_hash or end_id
            elif reason is Reason.INDEXED or reason in removal_guard.EXPLICIT:
                self._arrivals[page_id] = end_id
        return onward

    def _may_have_come_back(self, page: Page) -> bool:
        """Whether a redirect's target must be fetched again: it had no content in an earlier run, but the page may be
        back.
        """
        settled = page.role is Role.PAGE and page.next_visit is not None and page.failing_since is None
        stale = page.id not in self._held and (page.visited_at or 0) < self._run.since
        return settled and stale and not has_content(page)


def leading_to_sign_in(db: Connection, site_id: int, holds: Sequence[Hold]) -> set[int]:
    """The ids of the pages whose held visit redirects to a sign-in page."""
    targets = {}
    for chunk in chunks((hold.page_id for hold in holds if hold.reason is Reason.REDIRECTED), 200):
        for visit in held_visits.visits(db, chunk):
            match visit.outcome:
                case Redirected(url) | Fetched(document=Document(refresh=str(url))):
                    targets[visit.page.id] = url
    forms = _with_sign_in_form(db, site_id, set(targets.values()))
    return {page_id for page_id, url in targets.items() if sign_in.is_sign_in_url(url) or _without_query(url) in forms}


def _with_sign_in_form(db: Connection, site_id: int, urls: set[str]) -> set[str]:
    """Those of the URLs whose stored page is little more than a sign-in form. They are returned without their query."""
    known = pages.by_keys(db, site_id, {url_key(one) for url in urls for one in (url, _without_query(url))}).values()
    found = set()
    for chunk in chunks(known, 100):
        stored = snapshots.documents(db, [page.id for page in chunk])
        found |= {
            _without_query(page.url) for page in chunk if page.id in stored and sign_in.is_bare_form(stored[page.id])
        }
    return found


def _without_query(url: str) -> str:
    return url.partition("?")[0]
