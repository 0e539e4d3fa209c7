"""Sorts a site's held visits by the evidence so far: harmless, a sign-in, a loss, a notice, or still unclear."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.crawl import notices
from engine.crawl.forbidden_pages import ForbiddenPages
from engine.crawl.held_redirects import HeldRedirects, leading_to_sign_in
from engine.crawl.held_replacements import HeldReplacements
from engine.crawl.notices import Replacement
from engine.crawl.recording import SiteRun
from engine.crawl.removal_guard import NOTICES
from engine.model import Reason
from engine.store.crawl import held_visits, pages
from engine.store.crawl.held_visits import Change, Hold
from engine.store.database import Connection


@dataclass(slots=True)
class SortedHolds:
    """Held visits by kind. Redirects whose target is still in the frontier are in none of the lists."""

    harmless: list[Hold] = field(default_factory=list)  # edits, redirects whose target has loaded, and locked pages
    sign_ins: list[Hold] = field(default_factory=list)  # pages that now ask to sign in, on a site with no login
    losses: list[Hold] = field(default_factory=list)  # removals, and pages that now look alike
    notices: list[Hold] = field(default_factory=list)
    forbidden: list[Hold] = field(default_factory=list)  # 403s after which no other page of the host has loaded yet
    lone: list[Hold] = field(default_factory=list)  # replacements that resemble no other page's so far
    replacements: dict[int, Replacement] = field(default_factory=dict)  # by page id

    def kind_of_notice(self, hold: Hold) -> Change:
        if hold.change in NOTICES:
            return hold.change
        replacement = self.replacements.get(hold.page_id)
        return Change.TEASER if replacement and replacement.keeps_own_text else Change.NOTICE


class HoldSorter:
    def __init__(self, run: SiteRun, replacements: HeldReplacements, forbidden: ForbiddenPages) -> None:
        self._run, self._replacements, self._forbidden = run, replacements, forbidden
        # With a login, a demand to sign in may mean that the session has lapsed. Without one, the page is private.
        self._has_login = run.site.options.has_credentials

    def sort(self, db: Connection) -> SortedHolds:
        """Sort held visits by kind, and queue the targets of held redirects."""
        holds = held_visits.of_site(db, self._run.site.id)
        held = SortedHolds()
        self._sort_replacements(db, [hold for hold in holds if hold.change in (Change.REPLACEMENT, *NOTICES)], held)
        self._sort_moves(db, holds, held)
        forbidden = [hold for hold in holds if hold.change is Change.FORBIDDEN]
        locked = {hold.page_id for hold in self._forbidden.locked(db, forbidden)}
        for hold in forbidden:
            asks_to_sign_in = hold.reason is Reason.LOGIN_FAILED and not self._has_login
            (held.harmless if asks_to_sign_in or hold.page_id in locked else held.forbidden).append(hold)
        held.losses += [hold for hold in holds if hold.change is Change.REMOVAL]
        if not self._has_login and (private := leading_to_sign_in(db, self._run.site.id, held.losses)):
            held.sign_ins += [hold for hold in held.losses if hold.page_id in private]
            held.losses = [hold for hold in held.losses if hold.page_id not in private]
        return held

    def _sort_replacements(self, db: Connection, holds: Sequence[Hold], held: SortedHolds) -> None:
        held.replacements = self._replacements.compare(db, holds)
        alike = notices.find_alike(held.replacements)
        others_locked = pages.count_removed_since(db, self._run.site.id, self._run.since, [Reason.LOGIN_FAILED]) > 0
        for hold in holds:
            replacement = held.replacements.get(hold.page_id)
            if replacement and self._is_sign_in(hold, replacement, is_alike=others_locked or hold.page_id in alike):
                # If a paywall still shows a part of the page, that part replaces the whole text.
                (held.harmless if replacement.keeps_own_text else held.sign_ins).append(hold)
            elif hold.change in NOTICES:
                held.notices.append(hold)
            elif self._replacements.is_like_missing_page(hold.page_id):
                held.losses.append(hold)  # it is deleted, unless a bot check answers for every URL
            elif replacement and hold.page_id in alike:
                is_teaser = self._has_login and replacement.lost_most
                (held.notices if replacement.is_plain_notice or is_teaser else held.losses).append(hold)
            else:
                (held.lone if replacement else held.harmless).append(hold)
        plain = [hold for hold in held.lone if held.replacements[hold.page_id].is_plain_notice]
        found = set(self._replacements.repeat_stored_notices(db, plain))
        found |= {hold for hold in plain if (one := held.replacements[hold.page_id]).is_bare and not one.keeps_own_text}
        held.notices += [hold for hold in held.lone if hold in found]
        held.lone = [hold for hold in held.lone if hold not in found]

    def _is_sign_in(self, hold: Hold, replacement: Replacement, *, is_alike: bool) -> bool:
        """Whether the page has been replaced by a sign-in page.

        A new sign-in box beside new text may be an ordinary edit, so further evidence is needed, such as the title.
        """
        if self._has_login or not (replacement.asks_to_sign_in and replacement.lost_most):
            return False
        is_like_others = is_alike or self._replacements.is_like_missing_page(hold.page_id)
        return is_like_others or replacement.is_titled_sign_in or hold.was_locked

    def _sort_moves(self, db: Connection, holds: Sequence[Hold], held: SortedHolds) -> None:
        moves = [hold for hold in holds if hold.change is Change.MOVE]
        targets = Counter(hold.sameness for hold in moves if hold.counts)
        own_target = [hold.page_id for hold in moves if hold.counts and targets[hold.sameness] == 1]
        redirects = HeldRedirects(db, self._run, own_target, holds)
        for hold in moves:
            if hold.page_id not in redirects.under_way:
                (held.harmless if hold.page_id in redirects.arrived else held.losses).append(hold)
