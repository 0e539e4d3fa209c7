"""Runs the removal guard: looks at all of a site's held visits together, and applies or blocks each one."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from engine.crawl import lifecycle, moved_pages
from engine.crawl.admission import EMBED
from engine.crawl.fingerprints import links_by_identity
from engine.crawl.forbidden_pages import ForbiddenPages
from engine.crawl.held_replacements import HeldReplacements
from engine.crawl.hold_sorting import HoldSorter, SortedHolds
from engine.crawl.recording import Recording, SiteRun
from engine.crawl.removal_guard import EXPLICIT, NOTICES, is_agreed, is_large_share, too_many
from engine.model import Excluded, Failed, Page, Reason, Role, Visit
from engine.store.crawl import frontier, held_visits, page_samples, pages, replaced_texts, runs, visits
from engine.store.crawl.held_visits import Change, Hold
from engine.store.database import Connection

_GONE = (Reason.NOT_FOUND, Reason.SOFT_404)
_HIDDEN_AT_ONCE = (*EXPLICIT, Reason.HTTP_ERROR, Reason.LOGIN_FAILED)
_SMALLEST_SAMPLE = 4  # pages
_FEW_WORDS = 10
_GIVES_NOTICE = "it gives a notice in place of the page"
_ASKS_TO_SIGN_IN = "the page now asks for a sign-in"


class HoldReview:
    def __init__(self, db: Connection, run: SiteRun) -> None:
        self._run, self._site_id = run, run.site.id
        self._replacements, self._forbidden = HeldReplacements(run.site), ForbiddenPages(run.site.id)
        self._sorter = HoldSorter(run, self._replacements, self._forbidden)
        # The pages that this crawl has removed already, also in the runs that it resumes.
        self._lost = pages.count_removed_since(db, self._site_id, run.since, _GONE)
        self.pages_before = pages.count_searchable(db, self._site_id) + self._lost
        self._seen_at_last_sample = -1

    def release_harmless(self, db: Connection) -> None:
        """Apply the holds that need no more evidence."""
        self._release(db, self._sort(db).harmless)

    def release_edits(self, db: Connection, before: float) -> None:
        """During a long crawl, apply the visits held before a time that are harmless, or bring a long text of their
        own.
        """
        held = self._sort(db)
        long_texts = [hold for hold in held.lone if not held.replacements[hold.page_id].is_short]
        self._release(db, [hold for hold in [*held.harmless, *long_texts] if hold.at < before])

    def release_named(self, db: Connection, page_ids: Collection[int]) -> None:
        """Apply the holds of pages that the operator has named, however many go. Only a notice is still blocked."""
        held = self._sort(db)
        notices = [hold for hold in held.notices if hold.page_id in page_ids]
        self._block_notices(db, held, notices)
        answered = held_visits.of_pages(db, set(page_ids) - {hold.page_id for hold in notices}).values()
        self._release(db, [hold for hold in answered if hold.at >= self._run.since])

    def judge(self, db: Connection, *, finished: bool) -> None:
        """Apply the holds or block them. With `finished`, it may queue pages for more evidence instead."""
        if self._run.site.options.folder:  # a folder has no outages and no bot checks
            self._release(db, held_visits.of_site(db, self._site_id))
            return
        held = self._sort(db)
        self._release(db, held.harmless)
        harmful = [*held.losses, *held.notices, *held.forbidden]
        is_outage = self._is_outage(db, self._lost + _count(hold for hold in harmful if not is_agreed(hold)))
        if self._has_seen_too_little(db, [*harmful, *self._worth_a_sample(db, held)], finished=finished):
            if finished and self._sample_more(db):
                return
            if not finished and not is_outage:
                self._block_notices(db, held, held.notices)
                return
        if finished and self._forbidden.probe(db, self._fresh(held.forbidden)):
            return
        alike = [hold for hold in held.losses if hold.change is Change.REPLACEMENT]
        removals = [hold for hold in held.losses if hold.change is not Change.REPLACEMENT]
        if self._release_moved(db, held, removals if is_outage else []):
            self.judge(db, finished=finished)
            return
        self._settle_notices(db, held, [*held.notices, *alike] if is_outage else held.notices)
        self._settle_removals(db, removals, is_outage=is_outage)
        self._settle_removals(db, held.forbidden, is_outage=True)
        start_pages = [hold for hold in held.lone if is_outage and self._is_bare_start_page(db, hold)]
        self._settle_notices(db, held, start_pages)
        self._release(db, [hold for hold in held.lone if hold not in start_pages] + ([] if is_outage else alike))

    def _sort(self, db: Connection) -> SortedHolds:
        """Sort the held visits.

        Pages that now ask to sign in are locked at once, however many there are, as after a 401.
        """
        held, now = self._sorter.sort(db), time.time()
        visits.set_outcome(
            db, [(hold.page_id, hold.at) for hold in held.sign_ins], Reason.LOGIN_FAILED, _ASKS_TO_SIGN_IN
        )
        private = pages.by_ids(db, [hold.page_id for hold in held.sign_ins]).values()
        locked = [Visit(page, Failed(Reason.LOGIN_FAILED, _ASKS_TO_SIGN_IN), now, page.status) for page in private]
        Recording(db, {self._site_id: self._run}).apply(locked)
        return held

    def _is_outage(self, db: Connection, losses: int) -> bool:
        """Whether so many lost pages suggest an outage.

        Known pages that came back in this crawl count toward the site's size.
        """
        if not too_many(losses, self.pages_before):
            return False
        added = page_samples.added_since(db, self._site_id, self._run.since, (Reason.INDEXED,))
        return too_many(losses, max(self.pages_before, sum(page.first_seen < self._run.since for page in added)))

    def _release_moved(self, db: Connection, held: SortedHolds, removals: Sequence[Hold]) -> bool:
        """Remove the dead URLs whose text is now at a working URL. Returns whether there were any."""
        dead = [hold.page_id for hold in [*removals, *held.notices]]
        held_ids = {hold.page_id for hold in [*held.losses, *held.notices, *held.forbidden, *held.lone]}
        moved = moved_pages.with_live_copy(db, dead, held_ids, self._run.since)
        self._release(db, [hold for hold in removals if hold.page_id in moved])
        replaced = pages.by_ids(db, [hold.page_id for hold in held.notices if hold.page_id in moved])
        self._hide(db, [(page, "its text is now at another URL") for page in replaced.values()])
        return bool(moved)

    def _worth_a_sample(self, db: Connection, held: SortedHolds) -> list[Hold]:
        """The unmatched replacements that justify fetching more pages to compare with.

        Once other pages of the site have loaded, those that lose only a few words are left out.
        """
        if self._seen(db) <= _count(held.lone):
            return held.lone
        return [hold for hold in held.lone if held.replacements[hold.page_id].lost_words > _FEW_WORDS]

    def _has_seen_too_little(self, db: Connection, doubtful: Sequence[Hold], *, finished: bool) -> bool:
        """Whether many of the pages seen so far are held, while the crawl has not yet seen the whole site."""
        if finished and self._run.deep:
            return False
        hidden = pages.count_removed_since(db, self._site_id, self._run.since, _HIDDEN_AT_ONCE)
        doubts = self._lost + hidden + _count(self._fresh(doubtful))
        return bool(doubts) and is_large_share(doubts, self._seen(db) + hidden)

    def _sample_more(self, db: Connection) -> bool:
        """Double the number of pages that this crawl checks. Returns whether any were queued.

        Without this, small refreshes could remove a broken site a few pages at a time, and never notice the outage.
        """
        seen = self._seen(db) + pages.count_removed_since(db, self._site_id, self._run.since, _HIDDEN_AT_ONCE)
        if seen <= self._seen_at_last_sample:
            return False  # the host doesn't answer
        self._seen_at_last_sample = seen
        count, depth_limit = max(seen, _SMALLEST_SAMPLE), self._run.rules.depth_limit
        sample = page_samples.unvisited_since(db, self._site_id, self._run.since, depth_limit, count)
        frontier.add(db, sample)
        return bool(sample)

    def _seen(self, db: Connection) -> int:
        return self._lost + visits.count_pages_visited(db, self._site_id, self._run.since)

    def _fresh(self, holds: Iterable[Hold]) -> list[Hold]:
        """The holds that no earlier run has blocked. A blocked one stays blocked until its page is visited again."""
        return [hold for hold in holds if not hold.blocked or hold.at >= self._run.since]

    def _settle_removals(self, db: Connection, holds: Sequence[Hold], *, is_outage: bool) -> None:
        self._release(db, [hold for hold in holds if is_agreed(hold)])
        undecided = self._fresh(hold for hold in holds if not is_agreed(hold))
        if is_outage:
            held_visits.block(db, [hold.page_id for hold in undecided])
        else:
            self._lost += _count(undecided)
            self._release(db, undecided)

    def _settle_notices(self, db: Connection, held: SortedHolds, found: Sequence[Hold]) -> None:
        """Decide what to do with pages that now show a notice, such as a maintenance message.

        The old text stays searchable until crawls have seen the same notice for long enough. It is then stored as an
        edit. If it covers much of the site, those pages are hidden instead, and keep their old text.
        """
        stored = pages.by_ids(db, [hold.page_id for hold in found])
        hidden_before = {page.id for page in stored.values() if page.reason is Reason.NOTICE}
        is_widespread = too_many(_count(found) + len(hidden_before), self.pages_before + len(hidden_before))
        has_login = self._run.site.options.has_credentials
        edits, hidden, waiting = [], [], []
        for hold in found:
            if not is_agreed(hold) or (is_widespread and has_login) or hold.page_id in hidden_before:
                waiting.append(hold)  # with a login, the cause may be an expired session, which waiting doesn't fix
            elif is_widespread and held.kind_of_notice(hold) is Change.NOTICE:
                hidden.append((stored[hold.page_id], _GIVES_NOTICE))
            else:
                edits.append(hold)
        self._block_notices(db, held, waiting)
        self._hide(db, hidden)
        self._release(db, edits)

    def _block_notices(self, db: Connection, held: SortedHolds, found: Sequence[Hold]) -> None:
        """Record their visits as failed, and take out the new pages that turn out to be the same notice."""
        fresh = self._fresh(found)
        for kind in NOTICES:
            held_visits.block(db, [hold.page_id for hold in fresh if held.kind_of_notice(hold) is kind], kind)
        failed = visits.set_outcome(db, [(hold.page_id, hold.at) for hold in fresh], Reason.NOTICE, _GIVES_NOTICE)
        if failed and self._run.id:
            runs.count(db, {self._run.id: Counter(errors=failed)})
        if failed and (patterns := [one for hold in found if (one := held.replacements.get(hold.page_id))]):
            new = self._replacements.new_pages_like(db, patterns, self._run.since)
            self._hide(db, [(page, _GIVES_NOTICE) for page in new])

    def _is_bare_start_page(self, db: Connection, hold: Hold) -> bool:
        """Whether the start page has lost its text and all its links, as when it shows an outage message."""
        for visit in held_visits.visits(db, [hold.page_id]):
            if visit.page.root and visit.page.role is Role.PAGE:
                links = links_by_identity(visit).values()
                return all(self._run.rules.scope.refusal(link.url) or link.flags & EMBED for link in links)
        return False

    def _hide(self, db: Connection, hidden: Sequence[tuple[Page, str]]) -> None:
        now = time.time()
        batch = [Visit(page, Excluded(Reason.NOTICE, detail), now, page.status) for page, detail in hidden]
        Recording(db, {self._site_id: self._run}).apply(batch)

    def _release(self, db: Connection, holds: Sequence[Hold]) -> None:
        """Apply held visits.

        A short new text may be a notice, so the old text is kept and the page is soon visited again.
        """
        now = time.time()
        doubtful = [hold.page_id for hold in holds if self._replacements.is_short_replacement(hold.page_id)]
        replaced_texts.keep(db, doubtful, now)
        Recording(db, {self._site_id: self._run}).release([hold.page_id for hold in holds])
        replaced, soon = pages.by_ids(db, doubtful).values(), now + self._run.site.options.min_interval
        for page in replaced:
            lifecycle.visit_by(page, min(page.next_visit or soon, soon))
        pages.save(db, replaced)


def _count(holds: Iterable[Hold]) -> int:
    return sum(hold.counts for hold in holds)
