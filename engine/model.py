"""The data types of a crawl: sites, pages, visits and their outcomes. Times are seconds since the epoch."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from engine.document import Document, Link, Resource
from engine.options import PUBLIC, SiteOptions, group_name


class Reason(StrEnum):
    """Why a URL is, or is not, in the results. The values are stable: `why --json` prints them."""

    INDEXED = "indexed"
    QUEUED = "queued"
    NEVER_LINKED = "never_linked"
    ORPHANED = "orphaned"
    OUT_OF_SCOPE = "out_of_scope"
    TOO_DEEP = "too_deep"
    NOFOLLOW = "nofollow"
    TRAP = "trap"
    PAGE_BUDGET = "page_budget"
    HOST_BUDGET = "host_budget"
    URL_TOO_LONG = "url_too_long"
    SIGN_OUT = "sign_out"
    PRIVATE_ADDRESS = "private_address"
    ROBOTS = "robots"
    ROBOTS_UNREACHABLE = "robots_unreachable"
    NOINDEX = "noindex"
    LANGUAGE = "language"
    DUPLICATE = "duplicate"
    REDIRECTED = "redirected"
    BAD_REDIRECT = "bad_redirect"
    NOT_FOUND = "not_found"
    SOFT_404 = "soft_404"
    NOTICE = "notice"
    HTTP_ERROR = "http_error"
    TIMEOUT = "timeout"
    UNREACHABLE = "unreachable"
    DEAD_NAME = "dead_name"
    CERTIFICATE = "certificate"
    LOGIN_FAILED = "login_failed"
    TOO_LARGE = "too_large"
    TOO_SLOW = "too_slow"
    UNREADABLE = "unreadable"
    UNSUPPORTED = "unsupported"
    NEEDS_BROWSER = "needs_browser"
    RENDER_FAILED = "render_failed"
    DROPPED = "dropped"
    NOT_YIELDED = "not_yielded"
    CODE_ERROR = "code_error"
    LISTING = "listing"
    INDEX_BEHIND = "index_behind"
    REJECTED = "rejected"


class Role(StrEnum):
    """What a URL is to the crawler, according to the links to it: a page, embedded media, or a sitemap."""

    PAGE = "page"
    EMBED = "embed"  # only ever shown inside pages, so it stays out of ordinary results
    SITEMAP = "sitemap"


@dataclass(frozen=True, slots=True)
class Site:
    id: int
    name: str
    options: SiteOptions
    landing_url: str | None = None  # where the start URL redirects to
    pass_started: float | None = None  # set while a deep crawl is unfinished
    crawled_at: float | None = None  # when the last deep crawl finished

    @property
    def groups(self) -> tuple[str, ...]:
        """Who may find its pages."""
        if self.options.groups or not self.options.has_credentials:
            return self.options.groups or (PUBLIC,)
        # A site with credentials has a group of its own name, and the name `public` must not open it to all.
        own = group_name(self.name)
        return (f"{PUBLIC}-site" if own == PUBLIC else own,)

    @property
    def public(self) -> bool:
        return PUBLIC in self.groups


@dataclass(slots=True)
class Page:
    """What is known about one URL of one site: a row of the table `pages`, where each field is described."""

    id: int
    site_id: int
    key: int
    url: str
    host: str
    role: Role = Role.PAGE
    reason: Reason = Reason.QUEUED
    detail: str | None = None
    searchable: bool = False
    depth: int = 0
    hops: int = 0
    root: bool = False
    found_on: int | None = None
    family: int | None = None
    target_id: int | None = None
    first_seen: float = 0.0
    visited_at: float | None = None
    added_at: float | None = None
    changed_at: float | None = None
    removed_at: float | None = None
    next_visit: float | None = None
    status: int | None = None
    etag: str | None = None
    last_modified: str | None = None
    body_hash: int | None = None
    text_hash: int | None = None
    side_hash: int | None = None
    canonical_key: int | None = None
    failures: int = 0
    failing_since: float | None = None
    checks: float = 0.0
    changes: float = 0.0
    watched: float = 0.0
    kind: str | None = None
    title: str | None = None
    language: str | None = None
    content_type: str | None = None
    size: int | None = None
    modified: float | None = None


@dataclass(slots=True)
class Fetched:
    """The server sent content that is new to us."""

    resource: Resource
    document: Document
    body_hash: int | None = None
    text_hash: int | None = None  # None for a page with no text to compare
    caveat: Reason | None = None  # why the document holds less than the page does


@dataclass(slots=True)
class Unchanged:
    """A 304, or the same bytes as last time."""

    etag: str | None = None
    last_modified: str | None = None


@dataclass(slots=True)
class Redirected:
    url: str
    permanent: bool = True


@dataclass(slots=True)
class Excluded:
    """The URL is known to have nothing to index: it is gone, or a rule forbids it."""

    reason: Reason
    detail: str | None = None


@dataclass(slots=True)
class Failed:
    """The fetch failed, as with a timeout or a server error. That doesn't show whether the page still exists."""

    reason: Reason
    detail: str | None = None


@dataclass(slots=True)
class Postponed:
    """The URL was not requested in this run. That doesn't count as a failure."""

    reason: Reason
    detail: str | None = None


Outcome = Fetched | Unchanged | Redirected | Excluded | Failed | Postponed


@dataclass(slots=True)
class Visit:
    page: Page
    outcome: Outcome
    at: float
    status: int | None = None
    seconds: float = 0.0
    downloaded: int = 0  # bytes
    url: str | None = None  # where it answered, if that is another spelling of the page's URL
    links: dict[int, Link] = field(default_factory=dict)  # by URL identity
    by_operator: bool = False  # the site sent nothing new, and only the user's pipelines have changed the page
