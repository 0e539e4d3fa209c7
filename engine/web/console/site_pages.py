"""The overview and each site's page: adding, crawling, changing and removing sites."""

import time
from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from engine.config import Settings
from engine.errors import BadInput
from engine.model import Site
from engine.operate import health, scheduler, site_changes, site_secrets, web_site_changes
from engine.operate.confirmation import NeedsConfirmation
from engine.operate.follow_up.registry import backlogs
from engine.operate.schedule_outlook import read_outlook
from engine.operate.status import SiteStatus, overview
from engine.options import DAY, format_span
from engine.store.crawl import held_visits, runs, sites
from engine.store.database import Connection
from engine.store.reports import crawl_history, report_queries
from engine.store.scheduling import jobs
from engine.store.users import accounts
from engine.web import forms
from engine.web.console import charts, site_states
from engine.web.csrf import Field
from engine.web.page_access import PathId
from engine.web.services import services
from engine.web.templating import render, see_other

SHOWN_RUNS = 10
SHOWN_PAGES = 50

router = APIRouter()


def _site(request: Request, site_id: PathId) -> Site:
    with services(request).store.read() as db:
        if site := sites.get(db, site_id):
            return site
    raise HTTPException(404)


KnownSite = Annotated[Site, Depends(_site)]


def _progress(db: Connection, settings: Settings, statuses: list[SiteStatus], site_id: int | None) -> dict[str, Any]:
    """What both pages show of these sites: their states, the schedule, and the charts."""
    now = time.time()
    outlook, awaiting = read_outlook(db, settings, now), crawl_history.awaiting_index(db)
    states = {one.site.id: site_states.of_site(one, outlook, awaits_index=one.site.id in awaiting) for one in statuses}
    since = now - charts.DAYS * DAY
    history = crawl_history.ended_since(db, since, site_id)
    drawn = charts.charts(history, since, now, pages_now=sum(one.pages for one in statuses))
    return {"states": states, "outlook": outlook, "charts": drawn}


def _overview_page(request: Request, typed: Mapping[str, str], error: str | None = None) -> Response:
    store = services(request).store
    whole = overview(store)
    with store.read() as db:
        progress = _progress(db, store.settings, whole.sites, None)
    return render(
        request,
        "console/overview.html",
        400 if error else 200,
        overview=whole,
        backlogs=[backlog for backlog in backlogs(store).values() if backlog.count],
        health=health.check(store),
        typed=typed,
        error=error,
        **progress,
    )


def _site_page(request: Request, site: Site, typed: Mapping[str, str], error: BadInput | None = None) -> Response:
    store = services(request).store
    status = next(status for status in overview(store).sites if status.site.id == site.id)
    with store.read() as db:
        held = held_visits.blocked(db, site.id)
        return render(
            request,
            "console/site.html",
            400 if error else 200,
            status=status,
            held=held,
            held_stamp=_held_stamp(held),
            runs=[(run, site_states.of_ending(run.ending)) for run in runs.history(db, site.id)[::-1][:SHOWN_RUNS]],
            secrets=site_secrets.needed(site),
            members=accounts.members(db),
            proxy_names_groups=bool(store.settings.proxy_groups_header),
            typed={**forms.as_shown(_as_typed(site)), **typed},
            error=error and str(error),
            needs_confirmation=isinstance(error, NeedsConfirmation),
            **_progress(db, store.settings, [status], site.id),
        )


def _as_typed(site: Site) -> dict[str, str]:
    """The editable options as the form shows them. One that has its default is empty."""
    given = site.options.given()
    values = {name: given.get(name, "") for name in web_site_changes.EDITABLE}
    values |= {name: format_span(given[name]) for name in web_site_changes.INTERVALS if name in given}
    return {name: ", ".join(value) if isinstance(value, list) else str(value) for name, value in values.items()}


def _held_stamp(held: list[held_visits.Hold]) -> str:
    return forms.stamp([(hold.page_id, hold.reason) for hold in held])


@router.get("")
def overview_page(request: Request) -> Response:
    return _overview_page(request, {})


@router.post("/sites")
def add(request: Request, typed: forms.Fields) -> Response:
    values = {name: typed[name] for name in web_site_changes.OF_A_NEW_SITE if typed.get(name)}
    try:
        with services(request).store.write() as db:
            site = web_site_changes.add(db, values)
    except BadInput as error:
        return _overview_page(request, typed, str(error))
    return crawl(request, site)


@router.get("/sites/{site_id}")
def site_page(request: Request, site: KnownSite) -> Response:
    return _site_page(request, site, {})


@router.get("/sites/{site_id}/pages")
def page_list(request: Request, site: KnownSite, page: Annotated[int, Query(ge=1, le=10**7)] = 1) -> Response:
    """The site's pages from the store, for an administrator whose groups don't let them search it."""
    with services(request).store.read() as db:
        listed = report_queries.searchable_pages(db, site.id, (page - 1) * SHOWN_PAGES, SHOWN_PAGES + 1)
    has_more = len(listed) > SHOWN_PAGES
    return render(request, "console/pages.html", site=site, pages=listed[:SHOWN_PAGES], number=page, has_more=has_more)


@router.post("/sites/{site_id}")
def change(request: Request, site: KnownSite, typed: forms.Fields) -> Response:
    store = services(request).store
    try:
        if not typed.get("yes"):
            with store.read() as db:
                site_changes.check_loss(db, site, forms.safe_edits(typed, _as_typed(site)))
        with site_changes.transaction(store) as db:
            site = sites.locked(db, site)
            web_site_changes.change(db, site, forms.safe_edits(typed, _as_typed(site)))
    except BadInput as error:
        return _site_page(request, site, {} if isinstance(error, forms.OutdatedForm) else typed, error)
    site_changes.update_index(store, site)
    return see_other(f"/admin/sites/{site.id}", done="saved")


@router.post("/sites/{site_id}/crawl")
def crawl(request: Request, site: KnownSite, start_over: Field = "") -> Response:
    """Start a deep crawl. One that is unfinished is resumed, unless `start_over` is given."""
    store = services(request).store
    if start_over:
        with store.write() as db:
            if site.id not in jobs.running(db, store.settings.home, time.time()):
                sites.update(db, site.id, pass_started=None)
    try:
        started = scheduler.crawl_now(store, site)
    except BadInput as error:
        return _site_page(request, site, {}, error)
    return see_other(f"/admin/sites/{site.id}", done=None if started else "busy")


@router.post("/sites/{site_id}/stop")
def stop(request: Request, site: KnownSite) -> Response:
    with services(request).store.write() as db:
        jobs.request_stop(db, site.id)
    return see_other(f"/admin/sites/{site.id}")


@router.post("/sites/{site_id}/confirm")
def confirm(request: Request, site: KnownSite, shown_held: Field = "") -> Response:
    store = services(request).store
    try:
        with site_changes.transaction(store) as db:
            held = held_visits.blocked(db, site.id)
            if held and shown_held != _held_stamp(held):
                raise forms.OutdatedForm
            site_changes.apply_held(db, site)
    except forms.OutdatedForm as error:
        return _site_page(request, site, {}, error)
    site_changes.update_index(store, site)
    return see_other(f"/admin/sites/{site.id}", done="confirmed")


@router.post("/sites/{site_id}/remove")
def remove(request: Request, site: KnownSite, sure: Field = "") -> Response:
    if not sure:
        raise BadInput("Tick the box to remove the site.")
    site_changes.remove(services(request).store, site.name)
    return see_other("/admin", done="removed")
