"""The life cycle of a page. This is the only module that sets a page's reason, its visibility and its next visit.

`next_state` returns what a visit makes of a page. The other functions change a page in place, without a visit.
"""

from dataclasses import fields
from operator import attrgetter

from engine.crawl.fingerprints import side_fingerprint
from engine.crawl.host_pace import http_date
from engine.crawl.revisit import MEMORY, next_visit
from engine.document import Kind
from engine.model import Excluded, Failed, Fetched, Page, Postponed, Reason, Redirected, Role, Unchanged, Visit
from engine.options import DAY, SiteOptions
from engine.urls import url_key

FAILURES_TO_LEAVE = 3
FAILING_SPAN_TO_LEAVE = 20 * DAY

# Pages with these reasons are in the results. One whose text can't be read is found by its name and anchor text.
SEARCHABLE = frozenset(
    {
        Reason.INDEXED,
        Reason.UNREADABLE,
        Reason.UNSUPPORTED,
        Reason.TOO_LARGE,
        Reason.NEEDS_BROWSER,
        Reason.RENDER_FAILED,
    }
)
# URLs with these reasons are not visited until the site's options or links change.
UNFETCHED = frozenset(
    {
        Reason.OUT_OF_SCOPE,
        Reason.TOO_DEEP,
        Reason.NOFOLLOW,
        Reason.TRAP,
        Reason.PAGE_BUDGET,
        Reason.HOST_BUDGET,
        Reason.URL_TOO_LONG,
        Reason.SIGN_OUT,
        Reason.ORPHANED,
        Reason.NOT_YIELDED,
    }
)

_VALUES = attrgetter(*(field.name for field in fields(Page)))  # for a copy, which `copy` makes ten times as slowly


def has_content(page: Page) -> bool:
    """Whether the page's text is in the results, under its own URL or that of an exact duplicate."""
    return page.searchable or page.reason is Reason.DUPLICATE


def is_locked(visit: Visit) -> bool:
    """Whether the server refuses to show the page. Unlike other failures, that takes the page out of the results."""
    outcome = visit.outcome
    return isinstance(outcome, Failed) and (visit.status in (401, 403) or outcome.reason is Reason.LOGIN_FAILED)


def is_closed(page: Page) -> bool:
    """Whether the page is out of the results because the site keeps it from the crawler, though it may still exist."""
    return page.reason in (Reason.NOTICE, Reason.LOGIN_FAILED) or (page.status in (401, 403) and not has_content(page))


def next_state(page: Page, visit: Visit, options: SiteOptions, authority: float = 1.0) -> Page:
    after, now = Page(*_VALUES(page)), visit.at
    match visit.outcome:
        case Fetched() as fetched:
            _take_content(after, fetched, options)
            after.url = visit.url or page.url
        case Unchanged(etag, last_modified):
            after.etag, after.last_modified = etag or page.etag, last_modified or page.last_modified
            if page.failing_since is not None and page.reason is Reason.INDEXED:
                after.detail = None
        case Redirected(url):
            _empty(after, Reason.REDIRECTED, url)
        case Excluded(reason, detail):
            _empty(after, reason, detail)
        case Failed() as failure:
            _fail(after, failure, now)
            # The links of a noindex page, or of one in another language, give text to other pages.
            if is_locked(visit) and (has_content(after) or after.reason in (Reason.NOINDEX, Reason.LANGUAGE)):
                _empty(after, failure.reason, failure.detail)
        case Postponed() as postponement:
            _postpone(after, postponement, now)
    if not isinstance(visit.outcome, Postponed):
        after.visited_at = now
        after.status = page.status if visit.status == 304 else visit.status
    if not isinstance(visit.outcome, Failed | Postponed):
        after.failures, after.failing_since = 0, None
        _observe(page, after, now)
    _note_entry_or_exit(page.searchable, after, now)
    after.next_visit = None if after.reason in UNFETCHED else next_visit(after, options, now, authority)
    return after


def queue(page: Page, now: float) -> None:
    """Make a URL that was not being fetched due at once."""
    page.reason, page.detail, page.next_visit = Reason.QUEUED, None, now


def queue_or_refuse(page: Page, refusal: Excluded | None, now: float) -> None:
    """Queue a URL that was not being fetched, or record which of the site's rules excludes it."""
    if refusal:
        page.reason, page.detail, page.next_visit = refusal.reason, refusal.detail, None
    else:
        queue(page, now)


def read_again(page: Page, now: float) -> None:
    """Have a page fetched and extracted at once, even if its bytes are the same as last time."""
    _forget_validators(page)
    page.next_visit = None if page.next_visit is None else now


def visit_by(page: Page, deadline: float) -> None:
    """Set the time of the next visit, for a page whose last response may not have been its real content."""
    page.next_visit = deadline


def stop_visiting(page: Page, reason: Reason) -> None:
    """Stop fetching a URL that is already out of the results. One that is gone or has moved keeps that reason."""
    page.next_visit = None
    if page.reason not in (Reason.NOT_FOUND, Reason.REDIRECTED):
        page.reason, page.detail = reason, None
        _forget_validators(page)


def promote(page: Page) -> None:
    """Make an ordinary page of a URL that was only embedded in pages, or was taken for a sitemap."""
    if page.role is Role.SITEMAP:
        _forget_validators(page)
        page.next_visit, page.root = None, False
    page.role = Role.PAGE


def set_original(page: Page, original: Page, crawl_began: float, now: float) -> None:
    """Of the pages with one text, put `original` in the results, and make any other page its duplicate."""
    was_searchable, page.searchable = page.searchable, page is original
    page.reason, page.target_id = (Reason.INDEXED, None) if page is original else (Reason.DUPLICATE, original.id)
    _note_entry_or_exit(was_searchable, page, now)
    # A duplicate that was in the results only for a part of this crawl counts as neither added nor removed.
    if not page.searchable and page.added_at is not None and page.added_at >= crawl_began:
        page.added_at = page.removed_at = None


def keep_history(page: Page, before: Page) -> None:
    """Give a page that was extracted again from its snapshot the schedule and history that it had before."""
    page.next_visit, page.changed_at, page.size = before.next_visit, before.changed_at, before.size
    page.checks, page.changes, page.watched = before.checks, before.changes, before.watched
    page.failures, page.failing_since = before.failures, before.failing_since


def _forget_validators(page: Page) -> None:
    page.etag = page.last_modified = page.body_hash = None


def _note_entry_or_exit(was_searchable: bool, page: Page, now: float) -> None:
    if page.searchable and not was_searchable:
        page.added_at, page.changed_at, page.removed_at = now, None, None
    elif was_searchable and not page.searchable:
        page.removed_at = now


def _take_content(page: Page, fetched: Fetched, options: SiteOptions) -> None:
    document, headers = fetched.document, fetched.resource.headers
    reason, detail = _verdict(fetched, options)
    if reason is Reason.INDEXED and page.reason is Reason.DUPLICATE and page.text_hash == fetched.text_hash:
        reason, detail = page.reason, page.detail
    else:
        page.target_id = None
    page.reason, page.detail, page.searchable = reason, detail, reason in SEARCHABLE
    page.text_hash = fetched.text_hash if reason in (Reason.INDEXED, Reason.DUPLICATE) else None
    page.side_hash = side_fingerprint(document) if page.text_hash else None
    page.canonical_key = url_key(document.canonical) if document.canonical else None
    page.kind, page.content_type = document.kind.value, document.content_type
    page.title, page.language = document.title[:500], document.language
    page.size = fetched.resource.size or len(fetched.resource.body)
    page.modified = document.modified or http_date(headers.get("last-modified"))
    # What could not be read is read again next time: a browser or a converter may be installed by then.
    page.body_hash = None if fetched.caveat or document.problem else fetched.body_hash
    # A 304 would not show that an X-Robots-Tag header has been removed.
    validate = page.body_hash is not None and "x-robots-tag" not in headers
    page.etag = headers.get("etag") if validate else None
    page.last_modified = headers.get("last-modified") if validate else None


def _verdict(fetched: Fetched, options: SiteOptions) -> tuple[Reason, str | None]:
    document = fetched.document
    if document.kind is Kind.LISTING:
        return Reason.LISTING, document.problem or " ".join(document.omissions) or None
    if document.noindex:
        return Reason.NOINDEX, None
    if document.refresh:
        return Reason.REDIRECTED, document.refresh
    if document.not_found:
        return Reason.SOFT_404, document.title[:200] or None
    if fetched.caveat or document.problem:
        return fetched.caveat or Reason.UNREADABLE, document.problem
    if document.kind is Kind.OTHER:
        return Reason.UNSUPPORTED, document.content_type
    if not options.keeps_language(document.language):
        return Reason.LANGUAGE, f"it is in {document.language}, and the site keeps {', '.join(options.languages)}"
    return Reason.INDEXED, None


def _empty(page: Page, reason: Reason, detail: str | None) -> None:
    page.reason, page.detail, page.searchable = reason, detail, False
    page.text_hash = page.side_hash = page.canonical_key = page.target_id = None
    _forget_validators(page)


def _fail(page: Page, failure: Failed, now: float) -> None:
    since = page.failing_since if page.failures and page.failing_since is not None else now
    page.failures, page.failing_since = page.failures + 1, since
    if page.failures >= FAILURES_TO_LEAVE and now - since >= FAILING_SPAN_TO_LEAVE:
        _empty(page, failure.reason, failure.detail)
    else:
        _note_trouble(page, failure)


def _postpone(page: Page, postponement: Postponed, now: float) -> None:
    if postponement.reason is not Reason.QUEUED:
        page.failing_since = now if page.failing_since is None else page.failing_since
        _note_trouble(page, postponement)
    elif page.role is Role.EMBED and page.visited_at is None:
        # An image that there was no time to fetch is found by its alt text and name meanwhile.
        page.reason, page.detail, page.searchable = Reason.INDEXED, None, True


def _note_trouble(page: Page, trouble: Failed | Postponed) -> None:
    """Record a failure. It becomes the page's reason only if no earlier visit has given the page one."""
    if page.reason is Reason.INDEXED:
        page.detail = trouble.detail
    elif not has_content(page) and page.body_hash is None and page.reason is not Reason.REDIRECTED:
        page.reason, page.detail = trouble.reason, trouble.detail


def _observe(before: Page, after: Page, now: float) -> None:
    """Add this visit to the history that the page's rate of change is estimated from."""
    if before.visited_at is None:
        return
    changed = before.text_hash != after.text_hash or (after.text_hash is None and before.body_hash != after.body_hash)
    if changed and before.searchable and after.searchable:
        after.changed_at = now
    after.checks = before.checks * MEMORY + 1
    after.changes = before.changes * MEMORY + changed
    after.watched = before.watched * MEMORY + max(now - before.visited_at, 0.0)
