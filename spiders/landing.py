"""Where a site's start URL really leads. The site's scope follows it there."""

from dataclasses import replace

from engine.crawl.admission import MAX_REDIRECTS
from engine.crawl.scope import Scope, same_server
from engine.model import Fetched, Page, Redirected, Site, Unchanged, Visit
from engine.options import start_folder
from engine.store import pages
from engine.urls import host_of, url_key
from spiders.fetcher import Fetcher
from spiders.visitor import Visitor


async def follow_start(fetcher: Fetcher, first: Visit) -> Visit:
    """The visit that ends the chain of redirects from the start page's, or the last that may be followed."""
    visit, site = first, fetcher.site
    for _ in range(MAX_REDIRECTS):
        target = onward(visit)
        if target is None or not _may_follow(site, visit, target):
            break
        key = url_key(target)
        with fetcher.job.store.read() as db:
            page = pages.by_keys(db, site.id, [key]).get(key) or Page(0, site.id, key, target, host_of(target))
        fetcher.note_redirect(target)
        visit = await Visitor(fetcher).visit(replace(page, url=target))
    return visit


def onward(visit: Visit) -> str | None:
    match visit.outcome:
        case Redirected(url):
            return url
        case Fetched(document=document):
            return document.refresh
        case Unchanged() if visit.page.target_id and not visit.page.text_hash:
            return visit.page.detail  # a meta refresh that is still there
    return None


def _may_follow(site: Site, visit: Visit, target: str) -> bool:
    """A passing redirect to another host, or up out of the folder, is a status page and not the site's new home."""
    scope, start = Scope(site), site.options.url
    lasting = site.crawled_at is None or (isinstance(visit.outcome, Redirected) and visit.outcome.permanent)
    if scope.covers(target):
        return True
    if host_of(target) in scope.folders or same_server(start, target):
        above = start_folder(start).startswith(start_folder(target)) and start_folder(start) != start_folder(target)
        return lasting or not above
    return scope.names(host_of(target)) or (lasting and not site.options.auth)
