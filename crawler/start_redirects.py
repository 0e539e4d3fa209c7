"""Where a site's start URL really leads. The site's scope follows it there."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from crawler.fetcher import Fetcher
from crawler.job_store import JobStore
from crawler.page_visit import PageVisitor
from crawler.request_errors import HostClosed, Refused
from engine.crawl import sign_in
from engine.crawl.admission import MAX_REDIRECTS
from engine.crawl.scope import Scope, same_server
from engine.document import Document
from engine.model import Excluded, Failed, Fetched, Page, Postponed, Reason, Redirected, Site, Unchanged, Visit
from engine.options import start_folder
from engine.store.crawl import pages
from engine.urls import host_of, origin_of, url_key


class Landing(NamedTuple):
    visit: Visit  # what to record for the start page
    url: str | None = None  # where the site's content begins, if that was found
    moved: bool = False  # that is another page than the start page
    problem: str | None = None


async def find_landing(visitor: PageVisitor, store: JobStore, first: Visit) -> Landing:
    """Follow the redirects from a visit to the start page, and say where they end or why they fail."""
    site = visitor.client.fetcher.site
    start = site.options.url
    try:
        last = await _follow(visitor, store, first)
    except HostClosed as closed:
        last = replace(first, outcome=closed.postponement)
    match last.outcome:
        case Failed(reason) | Postponed(reason) if reason in (Reason.NEEDS_BROWSER, Reason.RENDER_FAILED):
            return Landing(first)  # it has answered, and keeps its last text
        case Excluded(detail=detail) | Failed(detail=detail) | Postponed(detail=detail):
            where = "" if last is first else f", which redirects to {_onward(first)}"
            return Landing(first, problem=f"Can't fetch {start}{where}: {detail}.")
        case Fetched(document=document) if document.not_found:
            return Landing(first, problem=f"Can't crawl {start}: it says that the page was not found.")
        case Fetched(document=document) if last is not first and _needs_login(site, last.page.url, document):
            locked = replace(first, outcome=Failed(Reason.LOGIN_FAILED, "it leads to a sign-in page"))
            advice = "Set the site's option auth, as docs/logins.md describes, or start from a public page."
            return Landing(locked, problem=f"Can't crawl {start}: it leads to a sign-in page. {advice}")
    if target := _onward(last):
        return Landing(first, problem=f"Can't fetch {start}: it redirects to {target}, which is not followed.")
    url = last.url or last.page.url
    if last.page.key == first.page.key:
        return Landing(replace(last, page=first.page), url)
    return Landing(first, url, moved=True)


async def working_fallback(fetcher: Fetcher) -> str | None:
    """The http URL of a new site that was named with no scheme, if only that answers."""
    site = fetcher.site
    if not (url := site.options.fallback_url) or site.crawled_at is not None:
        return None
    return url if not await _answers(fetcher, site.options.url) and await _answers(fetcher, url) else None


async def _answers(fetcher: Fetcher, url: str) -> bool:
    try:
        await fetcher.request(f"{origin_of(url)}/robots.txt", dont_obey_robotstxt=True, first_bytes=0)
    except (Refused, HostClosed):
        return False
    return True


async def _follow(visitor: PageVisitor, store: JobStore, first: Visit) -> Visit:
    """The visit that ends the chain of redirects from the start page's, or the last that may be followed."""
    fetcher = visitor.client.fetcher
    visit, site = first, fetcher.site
    for _ in range(MAX_REDIRECTS):
        target = _onward(visit)
        if target is None or not _may_follow(site, visit, target):
            break
        key = url_key(target)
        known = await store.read(partial(pages.by_keys, site_id=site.id, keys=[key]))
        page = known.get(key) or Page(0, site.id, key, target, host_of(target))
        fetcher.note_redirect(target)
        visit = await visitor.visit(replace(page, url=target))
    return visit


def _needs_login(site: Site, url: str, document: Document) -> bool:
    """Whether a new site with no login has sent the crawler to a sign-in page. One sign alone may be an article."""
    if site.crawled_at is not None or site.options.auth or sign_in.is_sign_in_url(site.options.url):
        return False
    return sign_in.is_sign_in_url(url) + sign_in.is_titled_sign_in(document) + sign_in.is_bare_form(document) >= 2


def _onward(visit: Visit) -> str | None:
    match visit.outcome:
        case Redirected(url):
            return url
        case Fetched(document=document):
            return document.refresh
        case Unchanged() if visit.page.target_id and not visit.page.text_hash:
            return visit.page.detail  # a meta refresh that is still there
    return None


def _may_follow(site: Site, visit: Visit, target: str) -> bool:
    """Whether the site's scope may move to where its start page redirects.

    After the first crawl, a temporary redirect to a parent folder or an unnamed host is not followed: it may lead to an
    outage notice.
    """
    scope, start = Scope(site), site.options.url
    lasting = site.crawled_at is None or (isinstance(visit.outcome, Redirected) and visit.outcome.permanent)
    if scope.covers(target):
        return True
    if host_of(target) in scope.folders or same_server(start, target):
        above = start_folder(start).startswith(start_folder(target)) and start_folder(start) != start_folder(target)
        return lasting or not above
    return scope.names(host_of(target)) or (lasting and not site.options.has_credentials)
