"""A page's next state, from its state and what a visit brought. Nothing else changes a visited page."""

from copy import copy

from engine.crawl.host_throttle import http_date
from engine.crawl.revisit import MEMORY, next_visit
from engine.document import Document, Kind
from engine.model import Excluded, Failed, Fetched, Page, Postponed, Reason, Redirected, Role, Unchanged, Visit
from engine.options import DAY, SiteOptions
from engine.urls import url_key

FAILURES_TO_LEAVE = 3
FAILING_SPAN_TO_LEAVE = 20 * DAY

# Pages with these reasons are in the results, all but the first by their name and anchor text at least.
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
# The verdicts of the site's rules and links. Such a URL is not visited until they change.
UNFETCHED = frozenset(
    {
        Reason.OUT_OF_SCOPE,
        Reason.TOO_DEEP,
        Reason.NOFOLLOW,
        Reason.TRAP,
        Reason.HOST_BUDGET,
        Reason.URL_TOO_LONG,
        Reason.SIGN_OUT,
        Reason.ORPHANED,
    }
)


def has_content(page: Page) -> bool:
    """Whether the store keeps a snapshot of the page."""
    return page.searchable or page.reason is Reason.DUPLICATE


def next_state(page: Page, visit: Visit, options: SiteOptions, authority: float = 1.0) -> Page:
    after, now = copy(page), visit.at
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
        case Postponed() as postponement:
            _postpone(after, postponement, now)
    if not isinstance(visit.outcome, Postponed):
        after.visited_at = now
        after.status = page.status if visit.status == 304 else visit.status
    if not isinstance(visit.outcome, Failed | Postponed):
        after.failures, after.failing_since = 0, None
        _observe(page, after, now)
    stamp(page.searchable, after, now)
    after.next_visit = None if after.reason in UNFETCHED else next_visit(after, options, now, authority)
    return after


def stamp(was_searchable: bool, page: Page, now: float) -> None:
    """Note when a page enters or leaves the results."""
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
    page.canonical_key = url_key(document.canonical) if document.canonical else None
    page.kind, page.content_type = document.kind.value, document.content_type
    page.title, page.language = document.title[:500], document.language
    page.size = fetched.resource.size or len(fetched.resource.body)
    page.modified = document.modified or http_date(headers.get("last-modified"))
    # What could not be read is read again next time: a browser or a converter may be installed by then.
    page.body_hash = None if fetched.caveat or document.problem else fetched.body_hash
    # A 304 says nothing of an X-Robots-Tag that has been lifted.
    validate = page.body_hash is not None and "x-robots-tag" not in headers
    page.etag = headers.get("etag") if validate else None
    page.last_modified = headers.get("last-modified") if validate else None


def _verdict(fetched: Fetched, options: SiteOptions) -> tuple[Reason, str | None]:
    document = fetched.document
    if document.kind is Kind.LISTING:
        return Reason.LISTING, document.problem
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
    if not _in_language(document, options.languages):
        return Reason.LANGUAGE, f"it is in {document.language}, and the site keeps {', '.join(options.languages)}"
    return Reason.INDEXED, None


def _in_language(document: Document, wanted: tuple[str, ...]) -> bool:
    """A page whose language can't be told is kept."""
    language = document.language
    return not wanted or not language or language in wanted or language.partition("-")[0] in wanted


def _empty(page: Page, reason: Reason, detail: str | None) -> None:
    page.reason, page.detail, page.searchable = reason, detail, False
    page.etag = page.last_modified = page.body_hash = page.text_hash = page.canonical_key = page.target_id = None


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
    """Trouble is a page's reason only where nothing better is known of it."""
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
