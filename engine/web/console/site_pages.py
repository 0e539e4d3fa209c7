"""The overview and each site's page: adding, crawling, changing and removing sites."""

import time
from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from engine.errors import BadInput
from engine.model import Site
from engine.operate import health, scheduler
from engine.operate import site_changes as operations
from engine.operate.status import Overview, overview
from engine.options import DAY, SiteOptions
from engine.store.crawl import held_visits, runs, sites
from engine.store.database import Connection
from engine.store.reports import crawl_history
from engine.store.scheduling import claims, jobs
from engine.web.console import charts
from engine.web.csrf import Field
from engine.web.page_access import PathId
from engine.web.services import services
from engine.web.templating import render, see_other

# Not the start URL, the hosts or the sign-in options: with them, a browser session could send any variable of the
# server to any host. They are set from the command line.
EDITABLE = ("weight", "depth", "category", "groups", "languages", "include", "exclude", "delay")
SHOWN_RUNS = 10

router = APIRouter()


def _site(request: Request, site_id: PathId) -> Site:
    with services(request).store.read() as db:
        if site := sites.get(db, site_id):
            return site
    raise HTTPException(404)


async def _typed(request: Request) -> dict[str, str]:
    return {name: str(value).strip() for name, value in (await request.form()).items()}


KnownSite = Annotated[Site, Depends(_site)]
Typed = Annotated[dict[str, str], Depends(_typed)]


def _phases(db: Connection, state: Overview) -> dict[int, str]:
    """What each busy site is at, by site id."""
    now = time.time()
    phases = dict.fromkeys(crawl_history.awaiting_index(db), "indexing")
    claimed = {claim.site_id: claim.last_run for claim in claims.every(db).values() if claim.job and claim.until > now}
    for status in state.sites:
        if status.running:
            phases[status.site.id] = "stopping" if status.running.stop_requested else "crawling"
        elif (status.last_run.id if status.last_run else 0) <= claimed.get(status.site.id, -1):
            phases[status.site.id] = "starting"
    return phases


def _charts(db: Connection, site_id: int | None = None) -> dict[str, charts.Chart]:
    now = time.time()
    since = now - charts.DAYS * DAY
    return charts.charts(crawl_history.ended_since(db, since, site_id), since, now)


def _overview_page(request: Request, typed: Mapping[str, str], error: str | None = None) -> Response:
    store = services(request).store
    state = overview(store)
    with store.read() as db:
        values = {"overview": state, "phases": _phases(db, state), "charts": _charts(db)}
    status = 400 if error else 200
    return render(
        request, "console/overview.html", status, health=health.check(store), typed=typed, error=error, **values
    )


def _site_page(request: Request, site: Site, typed: Mapping[str, str], error: str | None = None) -> Response:
    store = services(request).store
    state = overview(store)
    with store.read() as db:
        return render(
            request,
            "console/site.html",
            400 if error else 200,
            status=next(status for status in state.sites if status.site.id == site.id),
            phases=_phases(db, state),
            held=held_visits.blocked(db, site.id),
            runs=runs.history(db, site.id)[::-1][:SHOWN_RUNS],
            charts=_charts(db, site.id),
            typed={**_as_typed(site), **typed},
            error=error,
        )


def _as_typed(site: Site) -> dict[str, str]:
    given = site.options.given()
    return {name: ", ".join(value) if isinstance(value, list) else str(value) for name, value in given.items()}


@router.get("")
def overview_page(request: Request) -> Response:
    return _overview_page(request, {})


@router.post("/sites")
def add(request: Request, typed: Typed) -> Response:
    values = {name: typed[name] for name in ("url", "name", *EDITABLE) if typed.get(name)}
    try:
        options = SiteOptions.parse(values)
        with services(request).store.write() as db:
            # `register` would change the other site.
            if sites.starting_at(db, options.url) or (options.name and sites.find(db, options.name)):
                raise BadInput("A site with this start URL or name exists already.")
            site = sites.register(db, values)
    except BadInput as error:
        return _overview_page(request, typed, str(error))
    return crawl(request, site)


@router.get("/sites/{site_id}")
def site_page(request: Request, site: KnownSite) -> Response:
    return _site_page(request, site, {})


@router.post("/sites/{site_id}")
def change(request: Request, site: KnownSite, typed: Typed) -> Response:
    before = _as_typed(site)
    values = {name: typed[name] for name in EDITABLE if name in typed and typed[name] != before.get(name, "")}
    try:
        operations.change(services(request).store, site.name, values)
    except BadInput as error:
        return _site_page(request, site, typed, str(error))
    return see_other(f"/admin/sites/{site.id}", done="saved")


@router.post("/sites/{site_id}/crawl")
def crawl(request: Request, site: KnownSite) -> Response:
    started = scheduler.crawl_now(services(request).store, site)
    return see_other(f"/admin/sites/{site.id}", done=None if started else "busy")


@router.post("/sites/{site_id}/stop")
def stop(request: Request, site: KnownSite) -> Response:
    with services(request).store.write() as db:
        jobs.request_stop(db, site.id)
    return see_other(f"/admin/sites/{site.id}")


@router.post("/sites/{site_id}/confirm")
def confirm(request: Request, site: KnownSite) -> Response:
    operations.confirm(services(request).store, site.name)
    return see_other(f"/admin/sites/{site.id}", done="confirmed")


@router.post("/sites/{site_id}/remove")
def remove(request: Request, site: KnownSite, sure: Field = "") -> Response:
    if not sure:
        raise BadInput("Tick the box to remove the site.")
    operations.remove(services(request).store, site.name)
    return see_other("/admin", done="removed")
