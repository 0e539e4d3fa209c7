"""The API's routes that manage sites and crawls. They take a token and never a cookie, so no page can forge a call."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Path, Query, Request

from engine.errors import NotFound
from engine.model import Site
from engine.operate import refresh, scheduler, site_changes, web_site_changes, why
from engine.operate.confirmation import NeedsConfirmation
from engine.operate.site_summary import SiteSummary, site_summaries, site_summary
from engine.store.crawl import sites
from engine.store.scheduling import jobs
from engine.web.api import PROBLEMS
from engine.web.reading_api import PageUrl
from engine.web.services import services
from engine.web.viewer import Viewer, viewer

NOT_ALLOWED = "This token may not do that. It takes an administrator's token with no limit."


def _token_holder(request: Request) -> Viewer:
    if not (holder := viewer(request)).by_token:
        raise HTTPException(401, "This needs the header Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})
    return holder


def _administrator(request: Request) -> None:
    if not _token_holder(request).admin:
        raise HTTPException(403, NOT_ALLOWED)


def _refresher(request: Request) -> None:
    if _token_holder(request).refreshes is None:
        _administrator(request)


def _site(request: Request, name: Annotated[str, Path(description="The site's name.")]) -> Site:
    """Find a site by name. A token for one site learns nothing of the others, not even their names."""
    with services(request).store.read() as db:
        site = sites.find(db, name)
    if not viewer(request).admin and not (site and site.id == viewer(request).refreshes):
        raise HTTPException(403, NOT_ALLOWED)
    if not site:
        raise NotFound(f"There is no site named {name[:200]!r}.")
    return site


NamedSite = Annotated[Site, Depends(_site)]
Options = Annotated[dict[str, Any], Body(description="Site options by name. null restores a default.")]

# A site's name may hold slashes.
SITE = "/sites/{name:path}"

_managing = APIRouter(dependencies=[Depends(_administrator)])
_refreshing = APIRouter(dependencies=[Depends(_refresher)])


@dataclass
class Sites:
    sites: list[SiteSummary]


@dataclass
class CrawlStart:
    started: bool  # false if the site is being crawled already


@dataclass
class Confirmation:
    applied: int


@dataclass
class RefreshedPages:
    pages: list[refresh.Refreshed]


@_managing.get("/sites")
def list_sites(request: Request) -> Sites:
    """List the sites, with their options and their last crawl."""
    return Sites(site_summaries(services(request).store))


@_managing.post("/sites", status_code=201)
def add_site(
    request: Request, options: Options, crawl: Annotated[bool, Query(description="Start its first crawl now.")] = True
) -> SiteSummary:
    """Add a site. The body is a JSON object with its url, and any other options."""
    store = services(request).store
    try:
        with store.write() as db:
            site = web_site_changes.add(db, options)
    except web_site_changes.SiteExists as error:
        raise HTTPException(409, str(error)) from None
    if crawl:
        scheduler.crawl_now(store, site)
    return site_summary(store, site.id)


@_refreshing.get(SITE)
def show_site(request: Request, site: NamedSite) -> SiteSummary:
    """One site, with its options and its last crawl."""
    summary = site_summary(services(request).store, site.id)
    return summary if viewer(request).admin else replace(summary, options={})  # they hold its request headers


@_managing.patch(SITE)
def change_site(
    request: Request,
    site: NamedSite,
    options: Options,
    yes: Annotated[bool, Query(description="Go ahead even if that removes most of the site.")] = False,
) -> SiteSummary:
    """Change the options that the JSON body names."""
    store = services(request).store
    web_site_changes.check(site, options)
    try:
        if not yes:
            with store.read() as db:
                site_changes.check_loss(db, site, options)
    except NeedsConfirmation as loss:
        raise HTTPException(409, f"{loss} Nothing was changed. To go ahead, add ?yes=true.") from None
    with site_changes.transaction(store) as db:
        web_site_changes.change(db, site, options)
    site_changes.update_index(store, site)
    return site_summary(store, site.id)


@_managing.delete(SITE, status_code=204)
def remove_site(request: Request, site: NamedSite) -> None:
    """Erase a site and all that is stored of it."""
    site_changes.remove(services(request).store, site.name)


@_refreshing.post(f"{SITE}/crawl", status_code=202)
def crawl_site(request: Request, site: NamedSite) -> CrawlStart:
    """Start a crawl of the whole site, and don't wait for it."""
    return CrawlStart(scheduler.crawl_now(services(request).store, site))


@_managing.post(f"{SITE}/stop", status_code=204)
def stop_crawl(request: Request, site: NamedSite) -> None:
    """Ask the site's crawl to stop."""
    with services(request).store.write() as db:
        jobs.request_stop(db, site.id)


@_managing.post(f"{SITE}/confirm")
def confirm_held(request: Request, site: NamedSite) -> Confirmation:
    """Apply the removals and changes that the guard holds."""
    return Confirmation(site_changes.confirm(services(request).store, site.name))


@_refreshing.post("/refresh")
def refresh_pages(request: Request, urls: Annotated[list[str], Body(embed=True)]) -> RefreshedPages:
    """Fetch the urls of the JSON body now, and answer when searches find their new text."""
    holder = viewer(request)
    only = None if holder.refreshes is None else [holder.refreshes]
    try:
        return RefreshedPages(refresh.refresh(services(request).store, urls, only))
    except NotFound:
        if only:
            raise HTTPException(403, "This token may refresh only the pages of its own site.") from None
        raise


@_managing.get("/why")
def explain_url(request: Request, url: PageUrl) -> why.Explanation:
    """Say whether a URL is in the results, and if not, why."""
    return why.explain(services(request).store, url)


router = APIRouter(prefix="/api", responses=PROBLEMS)
router.include_router(_managing)
router.include_router(_refreshing)
