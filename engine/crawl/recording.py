"""Records visits. One transaction stores their outcomes and links, and queues the changed pages for the index."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from engine.crawl import exact_duplicates, lifecycle, removal_guard, scanned_files
from engine.crawl.admission import REDIRECT, Admission
from engine.crawl.cross_site_links import OtherSites
from engine.crawl.fingerprints import links_by_identity, text_fingerprint
from engine.crawl.lifecycle import has_content, is_locked, next_state
from engine.crawl.link_following import LinkFollower, LinkSource
from engine.document import Document, Resource
from engine.model import Excluded, Failed, Fetched, Page, Postponed, Reason, Role, Site, Unchanged, Visit
from engine.options import DAY
from engine.store.crawl import frontier, held_visits, kept_snapshots, links, pages, runs, sites, snapshots, visits
from engine.store.crawl.held_visits import Hold
from engine.store.database import Connection, chunks
from engine.store.indexing import index_queue
from engine.store.signals import page_signals

Step = tuple[Page, Page, Visit]  # a page as it is stored, the page as a visit leaves it, and that visit

_ERRORS = (Reason.NOT_FOUND, Reason.HTTP_ERROR, Reason.BAD_REDIRECT)


@dataclass(slots=True)
class SiteRun:
    """What recording needs to know of the crawl that a visit belongs to."""

    rules: Admission
    since: float  # when the crawl began, which is before this run where it resumes one
    id: int | None = None
    deep: bool = False

    @property
    def site(self) -> Site:
        return self.rules.site


class Recording:
    """Writes visits to the store, within one transaction."""

    def __init__(self, db: Connection, site_runs: Mapping[int, SiteRun], other_sites: OtherSites | None = None) -> None:
        self._db, self._runs, self._other_sites = db, site_runs, other_sites or OtherSites()
        self._tallies: dict[int, Counter[str]] = defaultdict(Counter)
        self.states: dict[int, Page] = {}  # what each visit makes of its page, held or not
        self.hosts: set[tuple[int, str]] = set()  # site and host of all that was queued

    def record(self, batch: Sequence[Visit]) -> None:
        """Record visits. Those that would remove or overwrite a page are held for the removal guard."""
        steps = self._steps(batch)
        frontier.remove(self._db, [page.id for page, _, _ in steps])
        visits.add(self._db, [_entry(*step) for step in steps if not isinstance(step[2].outcome, Postponed)])
        waiting = self._hold(steps)
        settled = [page.id for page, _, visit in steps if page.id not in waiting and _is_evidence(visit)]
        held_visits.drop(self._db, settled, sparing=removal_guard.UNROUTED)
        for page, after, visit in steps:
            tally = self._tallies[page.site_id]
            tally["bytes"] += visit.downloaded
            if page.role is Role.PAGE and not isinstance(visit.outcome, Postponed):
                tally["visited"] += 1
                tally["errors"] += isinstance(visit.outcome, Failed) or after.reason in _ERRORS
        self._apply([step for step in steps if step[0].id not in waiting])

    def apply(self, batch: Sequence[Visit]) -> None:
        """Make changes that need no guard: the operator's, and those that the guard has let through."""
        steps = self._steps(batch)
        held_visits.drop(self._db, [page.id for page, _, _ in steps])
        frontier.remove(self._db, [after.id for _, after, _ in steps if after.next_visit is None])
        self._apply(steps)

    def release(self, page_ids: Sequence[int]) -> None:
        """Apply the held visits of these pages."""
        for chunk in chunks(page_ids, 200):
            held = held_visits.visits(self._db, chunk)
            self.apply([replace(visit, links=links_by_identity(visit)) for visit in held])

    def _steps(self, batch: Sequence[Visit]) -> list[Step]:
        stored = pages.by_ids(self._db, [visit.page.id for visit in batch])
        authority = pages.authorities(self._db, [page.id for page in stored.values() if page.searchable])
        steps = []
        for visit in batch:
            page = stored.get(visit.page.id)
            # Its site was erased meanwhile, or it was read as a sitemap and has turned out to be a page.
            if page is None or (visit.page.role is Role.SITEMAP and page.role is not Role.SITEMAP):
                continue
            after = next_state(page, visit, self._runs[page.site_id].site.options, authority.get(page.id, 1.0))
            self.states[page.id] = after
            steps.append((page, after, visit))
        return steps

    def _hold(self, steps: Sequence[Step]) -> set[int]:
        """Hold the visits that must wait for the guard, and return the ids of their pages."""
        refetched = [page.id for page, _, visit in steps if page.visited_at and isinstance(visit.outcome, Fetched)]
        stored, waiting, held_pages = snapshots.documents(self._db, refetched), [], []
        for page, after, visit in steps:
            scope = self._runs[page.site_id].rules.scope
            if hold := removal_guard.hold_for(page, after, visit, stored.get(page.id), scope):
                # A held page is visited at least daily, so that runs can agree on it.
                lifecycle.visit_by(page, min(after.next_visit or visit.at, visit.at + DAY))
                waiting.append((hold, visit))
                held_pages.append(page)
        hold_visits(self._db, waiting)
        pages.save(self._db, held_pages)
        return {page.id for page in held_pages}

    def _apply(self, steps: Sequence[Step]) -> None:
        db, now = self._db, time.time()
        pages.save(db, [after for _, after, _ in steps])
        content = {
            after.id: (visit.at, visit.outcome.resource, visit.outcome.document)
            for _, after, visit in steps
            if isinstance(visit.outcome, Fetched) and has_content(after)
        }
        scanned_files.save_snapshots(db, content)
        kept_snapshots.add(
            db, [page.id for page, after, _ in steps if has_content(page) and not has_content(after)], now
        )
        regrouped, turned = self._choose_originals(steps, now)
        self.states |= {page_id: page for page_id, page in regrouped.items() if page_id in self.states}
        steps = [(page, regrouped.get(page.id, after), visit) for page, after, visit in steps]
        behind = self._link(steps, now) | regrouped.keys() | content.keys()
        for page, after, _ in steps:
            if (page.searchable, page.target_id) != (after.searchable, after.target_id):
                behind |= {page.id, page.target_id or page.id, after.target_id or page.id}
            self._count(page, after)
        for page_id in turned - {page.id for page, _, _ in steps}:
            self._count_regrouped(regrouped[page_id])
        index_queue.mark(db, behind | {page.target_id for page in regrouped.values() if page.target_id})
        # The links of a duplicate count for nothing, so becoming one, or ceasing to be, changes their targets.
        unmasked = {page.id for page, after, _ in steps if page.reason is Reason.DUPLICATE is not after.reason}
        # A closed page keeps its links, so that the pages behind it stay. Only their anchor text goes and comes back.
        relocked = {page.id for page, after, _ in steps if lifecycle.is_closed(page) != lifecycle.is_closed(after)}
        index_queue.mark_targets(db, unmasked | relocked | regrouped.keys())
        self._regroup_near_copies(steps)
        run_ids = {site_id: self._runs[site_id].id for site_id in self._tallies}
        runs.count(db, {run_id: self._tallies[site_id] for site_id, run_id in run_ids.items() if run_id})
        self._tallies.clear()

    def _choose_originals(self, steps: Sequence[Step], now: float) -> tuple[dict[int, Page], set[int]]:
        """Regroup the exact duplicates that these visits touch. See `exact_duplicates.choose_originals`."""
        groups = {
            (page.site_id, text_hash)
            for page, after, _ in steps
            if _identity(page) != _identity(after) or page.reason is Reason.DUPLICATE
            for text_hash in (page.text_hash, after.text_hash)
            if text_hash is not None
        }
        since = {site_id: run.since for site_id, run in self._runs.items()}
        regrouped, turned = exact_duplicates.choose_originals(self._db, groups, since, now)
        # A duplicate that replaces a locked page in the results may be locked too, so it is fetched again.
        locked = {page.text_hash for page, _, visit in steps if is_locked(visit)}
        stand_ins = [page for page in regrouped.values() if page.searchable and page.text_hash in locked]
        frontier.add(self._db, [page.id for page in stand_ins if (page.visited_at or 0) < since[page.site_id]])
        return regrouped, turned

    def _regroup_near_copies(self, steps: Sequence[Step]) -> None:
        """Choose originals again, so that a near-duplicate that works is shown in place of a failing page until that
        recovers.
        """
        turned = [
            page.id for page, after, _ in steps if after.searchable and bool(page.failures) != bool(after.failures)
        ]
        grouped = page_signals.with_near_copies(self._db, turned)
        page_signals.regroup(self._db, grouped)
        index_queue.mark(self._db, grouped)

    def _link(self, steps: Sequence[Step], now: float) -> set[int]:
        """Store the links that the visits found, and return the pages whose incoming links have changed."""
        sources = [
            LinkSource(after, visit.outcome.document if isinstance(visit.outcome, Fetched) else None, visit.links)
            for page, after, visit in steps
            if not isinstance(visit.outcome, Unchanged | Failed | Postponed) or page.body_hash != after.body_hash
            if not lifecycle.is_closed(after)
        ]
        if not sources:
            return set()
        follower = LinkFollower(self._db, {key: run.rules for key, run in self._runs.items()}, self._other_sites, now)
        outgoing = follower.follow(sources)
        difference = links.replace(self._db, outgoing, now)
        follower.finish()
        self.hosts |= follower.hosts
        redirects = {
            page.id: target_id
            for page, _, _ in sources
            if page.reason is Reason.REDIRECTED
            for target_id, link in outgoing[page.id].items()
            if link.flags & REDIRECT
        }
        pages.set_targets(self._db, redirects)
        changed: Counter[int] = Counter()
        for page, _, _ in sources:
            changed[page.site_id] += difference.count_by_source[page.id]
        lost = {page.site_id for page, _, _ in sources if page.id in difference.sources_with_losses}
        sites.note_link_changes(self._db, changed, lost)
        return difference.targets

    def _count(self, page: Page, after: Page) -> None:
        if page.role is Role.PAGE:
            tally = self._tallies[page.site_id]
            tally["added"] += after.searchable and not page.searchable
            tally["removed"] += page.searchable and not after.searchable
            tally["changed"] += page.searchable and after.searchable and page.text_hash != after.text_hash

    def _count_regrouped(self, page: Page) -> None:
        """Count a page that entered or left the results without a visit, because its group has a new original."""
        if page.role is Role.PAGE:
            tally = self._tallies[page.site_id]
            if page.searchable or page.added_at is None:
                tally["added"] += 1 if page.searchable else -1
            else:
                tally["removed"] += 1


def hold_visits(db: Connection, waiting: Sequence[tuple[Hold, Visit]]) -> None:
    earlier = held_visits.of_pages(db, [hold.page_id for hold, _ in waiting])
    held_visits.put(db, [(removal_guard.continued(hold, earlier.get(hold.page_id)), visit) for hold, visit in waiting])


def _is_evidence(visit: Visit) -> bool:
    """Whether a visit shows the page's present state, and so replaces an earlier held visit."""
    return is_locked(visit) or not isinstance(visit.outcome, Failed | Postponed)


def _entry(page: Page, after: Page, visit: Visit) -> tuple[int, float, str, int | None, str | None, float]:
    match visit.outcome:
        case Excluded(reason, detail) | Failed(reason, detail):
            outcome = reason.value
        case Unchanged():
            outcome, detail = "unchanged", None
        case _:
            outcome, detail = "changed" if has_content(after) else after.reason.value, after.detail
    return page.id, visit.at, outcome, visit.status, detail, visit.seconds


def _identity(page: Page) -> tuple[int | None, ...]:
    """What decides whether a page is an exact duplicate, and of which page."""
    return page.text_hash, page.side_hash, page.canonical_key, page.failures


def rewrite(db: Connection, site: Site, extracted: Sequence[tuple[Page, Resource, Document]]) -> None:
    """Store what extraction now makes of some pages' snapshots. Their visits and schedule stay as they were."""
    batch = []
    for page, resource, document in extracted:
        fetched = Fetched(resource, document, page.body_hash, text_fingerprint(document, resource))
        batch.append(Visit(page, fetched, page.visited_at or page.first_seen, page.status))
        batch[-1].links = links_by_identity(batch[-1])
    Recording(db, {site.id: SiteRun(Admission(site), time.time())}).apply(batch)
    stored = pages.by_ids(db, [page.id for page, _, _ in extracted])
    for page, _, _ in extracted:
        lifecycle.keep_history(stored[page.id], page)
    pages.save(db, stored.values())
