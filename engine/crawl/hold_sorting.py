"""Sorts a site's held visits by the evidence so far: harmless, a loss, a notice, or still unclear."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.crawl import notices
from engine.crawl.forbidden_pages import ForbiddenPages
from engine.crawl.held_redirects import HeldRedirects
from engine.crawl.held_replacements import HeldReplacements
from engine.crawl.notices import Replacement
from engine.crawl.recording import SiteRun
from engine.crawl.removal_guard import NOTICES
from engine.store.crawl import held_visits
from engine.store.crawl.held_visits import Change, Hold
from engine.store.database import Connection


@dataclass(slots=True)
class SortedHolds:
    """Redirects whose new URL is still in the frontier are in none of these."""

    harmless: list[Hold] = field(default_factory=list)  # edits, moves that have arrived, and locked pages
    losses: list[Hold] = field(default_factory=list)  # removals, and pages that now look alike
    notices: list[Hold] = field(default_factory=list)
    forbidden: list[Hold] = field(default_factory=list)  # 403s with no open neighbour so far
    lone: list[Hold] = field(default_factory=list)  # replacements that are like no other so far
    replacements: dict[int, Replacement] = field(default_factory=dict)  # by page id

    def kind_of_notice(self, hold: Hold) -> Change:
        if hold.change in NOTICES:
            return hold.change
        replacement = self.replacements.get(hold.page_id)
        return Change.TEASER if replacement and replacement.keeps_own_text else Change.NOTICE


class HoldSorter:
    def __init__(self, run: SiteRun, replacements: HeldReplacements, forbidden: ForbiddenPages) -> None:
        self._run, self._replacements, self._forbidden = run, replacements, forbidden

    def sort(self, db: Connection) -> SortedHolds:
        """This also queues the new URLs of held redirects."""
        holds = held_visits.of_site(db, self._run.site.id)
        held = SortedHolds()
        self._sort_replacements(db, [hold for hold in holds if hold.change in (Change.REPLACEMENT, *NOTICES)], held)
        self._sort_moves(db, holds, held)
        forbidden = [hold for hold in holds if hold.change is Change.FORBIDDEN]
        locked = {hold.page_id for hold in self._forbidden.locked(db, forbidden)}
        for hold in forbidden:
            (held.harmless if hold.page_id in locked else held.forbidden).append(hold)
        held.losses += [hold for hold in holds if hold.change is Change.REMOVAL]
        return held

    def _sort_replacements(self, db: Connection, holds: Sequence[Hold], held: SortedHolds) -> None:
        held.replacements = self._replacements.compare(db, holds)
        alike = notices.find_alike(held.replacements)
        for hold in holds:
            replacement = held.replacements.get(hold.page_id)
            if hold.change in NOTICES:
                held.notices.append(hold)
            elif self._replacements.is_like_missing_page(hold.page_id):
                held.losses.append(hold)  # it is deleted, unless a bot check answers for every URL
            elif replacement and hold.page_id in alike:
                is_teaser = bool(self._run.site.options.auth) and replacement.lost_most
                (held.notices if replacement.is_plain_notice or is_teaser else held.losses).append(hold)
            else:
                (held.lone if replacement else held.harmless).append(hold)
        plain = [hold for hold in held.lone if held.replacements[hold.page_id].is_plain_notice]
        repeating = set(self._replacements.repeat_stored_notices(db, plain))
        held.notices += [hold for hold in held.lone if hold in repeating]
        held.lone = [hold for hold in held.lone if hold not in repeating]

    def _sort_moves(self, db: Connection, holds: Sequence[Hold], held: SortedHolds) -> None:
        moves = [hold for hold in holds if hold.change is Change.MOVE]
        targets = Counter(hold.sameness for hold in moves if hold.counts)
        own_target = [hold.page_id for hold in moves if hold.counts and targets[hold.sameness] == 1]
        redirects = HeldRedirects(db, self._run, own_target, holds)
        for hold in moves:
            if hold.page_id not in redirects.under_way:
                (held.harmless if hold.page_id in redirects.arrived else held.losses).append(hold)
