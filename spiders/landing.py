"""Where a site's start URL really leads. The site's scope follows it there."""

from dataclasses import replace

from engine.crawl.admission import MAX_REDIRECTS
from engine.crawl.scope import Scope
from engine.model import Fetched, Page, Redirected, Site, Unchanged, Visit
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
        if _same_server(site, target):
            fetcher.aliases.add(page.host)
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
    """A passing redirect to another host is a status page or a sign-in, and not the site's new home."""
    if host_of(target) in Scope(site).folders:
        return True
    permanent = isinstance(visit.outcome, Redirected) and visit.outcome.permanent
    return _same_server(site, target) or (not site.options.auth and (permanent or site.crawled_at is None))


def _same_server(site: Site, target: str) -> bool:
    return Scope(replace(site, landing_url=target)).names(host_of(target))
