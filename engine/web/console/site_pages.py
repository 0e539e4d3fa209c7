"""The overview and each site's page: adding, crawling, changing and removing sites."""

import time
from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from engine.errors import BadInput
from engine.model import Site
from engine.operate import health, scheduler, site_changes
from engine.operate.confirmation import NeedsConfirmation
from engine.operate.follow_up.registry import backlogs
from engine.operate.status import Overview, overview
from engine.options import DAY, SiteOptions
from engine.site_headers import refuse_new_variables
from engine.store.crawl import held_visits, runs, sites
from engine.store.database import Connection
from engine.store.reports import crawl_history
from engine.store.scheduling import claims, jobs
from engine.web import forms
from engine.web.console import charts
from engine.web.csrf import Field
from engine.web.page_access import PathId
from engine.web.services import services
from engine.web.templating import render, see_other

# The start URL, the hosts and the sign-in options are set from the command line only. With them, whoever has an
# administrator's browser session could send any of the server's environment variables to any host. The same goes
# for a header that names a variable, and for `folder`, which reads the server's files.
EDITABLE = (
    *("weight", "depth", "category", "groups", "languages", "include", "exclude", "delay"),
    *("boost", "ignore", "headers"),
)
SHOWN_RUNS = 10

router = APIRouter()


def _site(request: Request, site_id: PathId) -> Site:
    with services(request).store.read() as db:
        if site := sites.get(db, site_id):
            return site
    raise HTTPException(404)


KnownSite = Annotated[Site, Depends(_site)]


def _phases(db: Connection, state: Overview) -> dict[int, str]:
    """What is being done with each busy site, by site id."""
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
    values["backlogs"] = [backlog for backlog in backlogs(store).values() if backlog.count]
    status = 400 if error else 200
    return render(
        request, "console/overview.html", status, health=health.check(store), typed=typed, error=error, **values
    )


def _site_page(request: Request, site: Site, typed: Mapping[str, str], error: BadInput | None = None) -> Response:
    store = services(request).store
    state = overview(store)
    with store.read() as db:
        held = held_visits.blocked(db, site.id)
        return render(
            request,
            "console/site.html",
            400 if error else 200,
            status=next(status for status in state.sites if status.site.id == site.id),
            phases=_phases(db, state),
            held=held,
            held_stamp=_held_stamp(held),
            runs=runs.history(db, site.id)[::-1][:SHOWN_RUNS],
            charts=_charts(db, site.id),
            typed={**forms.as_shown(_as_typed(site)), **typed},
            error=error and str(error),
            needs_confirmation=isinstance(error, NeedsConfirmation),
        )


def _as_typed(site: Site) -> dict[str, str]:
    """The editable options as the form shows them. One that has its default is empty."""
    given = site.options.given()
    values = {name: given.get(name, "") for name in EDITABLE}
    return {name: ", ".join(value) if isinstance(value, list) else str(value) for name, value in values.items()}


def _held_stamp(held: list[held_visits.Hold]) -> str:
    return forms.stamp([(hold.page_id, hold.reason) for hold in held])


@router.get("")
def overview_page(request: Request) -> Response:
    return _overview_page(request, {})


@router.post("/sites")
def add(request: Request, typed: forms.Fields) -> Response:
    values = {name: typed[name] for name in ("url", "name", *EDITABLE) if typed.get(name)}
    try:
        options = SiteOptions.parse(values)
        refuse_new_variables((), options.headers)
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
def change(request: Request, site: KnownSite, typed: forms.Fields) -> Response:
    store = services(request).store
    try:
        if not typed.get("yes"):
            with store.read() as db:
                site_changes.check_loss(db, site, forms.safe_edits(typed, _as_typed(site)))
        with site_changes.transaction(store) as db:
            site = sites.locked(db, site)
            edits = forms.safe_edits(typed, _as_typed(site))
            refuse_new_variables(site.options.headers, site.options.changed(edits).headers)
            sites.change(db, site, edits)
    except BadInput as error:
        return _site_page(request, site, {} if isinstance(error, forms.OutdatedForm) else typed, error)
    site_changes.update_index(store)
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
    site_changes.update_index(store)
    return see_other(f"/admin/sites/{site.id}", done="confirmed")


@router.post("/sites/{site_id}/remove")
def remove(request: Request, site: KnownSite, sure: Field = "") -> Response:
    if not sure:
        raise BadInput("Tick the box to remove the site.")
    site_changes.remove(services(request).store, site.name)
    return see_other("/admin", done="removed")
