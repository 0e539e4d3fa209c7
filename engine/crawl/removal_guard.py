"""The rules of the removal guard, which keeps an outage from being taken for a change.

A visit that would remove or overwrite a page is held, and `hold_review` judges it beside the crawl's other visits.
"""

from dataclasses import replace
from functools import partial

from engine.crawl import notices, soft_404
from engine.crawl.lifecycle import has_content, is_locked
from engine.crawl.scope import Scope
from engine.document import Document, Kind
from engine.model import Fetched, Page, Reason, Redirected, Role, Visit
from engine.options import HOUR
from engine.store.crawl.held_visits import Change, Hold
from engine.urls import url_key

LARGEST_SHARE = 0.3
LARGEST_COUNT = 10
TIME_TO_AGREE = 72 * HOUR
# The time between two visits counts as this much at most. So two runs alone, or a jump of the clock, can't confirm a
# held change.
LONGEST_GAP = 60 * HOUR

# The site or the operator asked for these removals, so they are applied however many pages they affect.
EXPLICIT = (Reason.NOINDEX, Reason.ROBOTS, Reason.LANGUAGE)
# The reasons of pages that no link reaches. A successful visit doesn't cancel such a hold: only a new link does.
UNROUTED = (Reason.ORPHANED, Reason.TOO_DEEP, Reason.OUT_OF_SCOPE)
NOTICES = (Change.NOTICE, Change.TEASER)

_READ_AS_TEXT = (Kind.PAGE, Kind.DOCUMENT)
_NO_TEXT_TO_JUDGE = (Reason.REDIRECTED, Reason.LISTING)


def hold_for(before: Page, after: Page, visit: Visit, stored: Document | None, scope: Scope) -> Hold | None:
    """The hold that a visit needs, or None if it can be applied at once. `stored` is the page's stored text."""
    if visit.by_operator or after.reason is Reason.DROPPED:
        return None
    hold = partial(new_hold, before, reason=after.reason, at=visit.at)
    outcome = visit.outcome
    if isinstance(outcome, Fetched) and stored and _may_be_notice(before, after, stored, outcome.document):
        return hold(Change.REPLACEMENT, sameness=notices.wording(after.url, outcome.document))
    is_removal = has_content(before) and not has_content(after) and before.visited_at is not None
    if not is_removal or after.reason in EXPLICIT or visit.status == 401:
        return None
    match outcome:
        case Redirected(url, permanent=True) | Fetched(document=Document(refresh=str(url))) if not scope.refusal(url):
            # A query that holds a return URL belongs to a sign-in or error page. It is ignored, so that such redirects
            # compare equal.
            target = url.partition("?")[0] if "%2f" in url.lower() or "=/" in url else url
            return hold(Change.MOVE, sameness=url_key(target))
    return hold(Change.FORBIDDEN if is_locked(visit) else Change.REMOVAL)


def new_hold(page: Page, change: Change, reason: Reason, at: float, sameness: int | None = None) -> Hold:
    counts = page.searchable and page.role is Role.PAGE
    return Hold(page.id, page.url, change, reason, sameness, at, agreed_for=0.0, blocked=False, counts=counts)


def continued(hold: Hold, earlier: Hold | None) -> Hold:
    """The new hold, which takes over the waiting time of the page's earlier hold if both would make the same change."""
    if earlier is None or earlier.reason is not hold.reason:
        return hold
    if hold.change is Change.REPLACEMENT and earlier.change in NOTICES:
        # The same text is still a notice, even if no other page shows it now. A different text is judged again.
        hold = replace(hold, change=earlier.change) if hold.sameness == earlier.sameness else hold
    elif (hold.change, hold.sameness) != (earlier.change, earlier.sameness):
        return hold
    gap = min(max(hold.at - earlier.at, 0.0), LONGEST_GAP)
    return replace(hold, agreed_for=earlier.agreed_for + gap, blocked=earlier.blocked)


def is_agreed(hold: Hold) -> bool:
    return hold.agreed_for >= TIME_TO_AGREE


def is_large_share(count: int, pages: int) -> bool:
    return count > LARGEST_SHARE * pages


def too_many(losses: int, pages: int) -> bool:
    """Whether that many losses look like an outage. On a small site, 30% can be an ordinary day's changes."""
    if losses > LARGEST_COUNT:
        return is_large_share(losses, pages)
    return (losses > 2 and 2 * losses > pages) or 0 < pages <= losses


def _may_be_notice(before: Page, after: Page, old: Document, new: Document) -> bool:
    if after.reason in _NO_TEXT_TO_JUDGE or (after.text_hash is not None and after.text_hash == before.text_hash):
        return False
    if new.scanned_pages:  # It only seems to have lost its text, which OCR has yet to read.
        return False
    if new.not_found and soft_404.mentions_missing(new):
        return False
    # A change of `keep` or `drop` clears the body hash. The operator then expects less text, so the visit is not held.
    if has_content(before) and before.body_hash is None and new.text and not notices.has_new_words(old, new):
        return False
    return (old.kind in _READ_AS_TEXT or new.kind is Kind.PAGE) and notices.may_be_replaced(old, new)
