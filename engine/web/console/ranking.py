"""The ranking page: edits site weights and pins, and shows a query's hits with their scores."""

import time
from collections import defaultdict
from collections.abc import Mapping

from fastapi import APIRouter, Request, Response

from engine.errors import BadInput
from engine.operate import site_changes
from engine.search.results import SearchRequest
from engine.store.crawl import sites
from engine.store.database import Connection
from engine.store.users import pins
from engine.web import forms
from engine.web.csrf import Field
from engine.web.search_parameters import Typed
from engine.web.services import services
from engine.web.templating import render, see_other

SHOWN_HITS = 10

router = APIRouter(prefix="/ranking")


def _page(
    request: Request, query: str, was: str, error: str | None = None, typed: Mapping[str, str] | None = None
) -> Response:
    """Render the ranking page.

    `was` holds the ids of the hits before the last change, so that the page can show how each has moved.

    `typed` is the form that was refused, whose values are shown again.
    """
    wanted = SearchRequest(query, groups=None, limit=SHOWN_HITS, explain=True, facets=True, autocorrect=False)
    results = services(request).searcher.search(wanted)
    with services(request).store.read() as db:
        every_pin = pins.every(db)
        without_page = {one.id for one in every_pin if not pins.has_page(db, one)}
        names = [facet.value for facet in results.facets.get("site", [])]
        # The sites with the most matches, and any that a weight of 0 has taken out of them.
        weighed = [site for site in sites.every(db) if site.name in names or not site.options.weight]
    stamps = defaultdict(list)
    for one in every_pin:
        stamps[one.query].append(forms.stamp(one))
    return render(
        request,
        "console/ranking.html",
        400 if error else 200,
        query=query,
        results=results,
        was={page_id: position for position, page_id in enumerate(was.split("-"), 1) if page_id},
        sites=weighed,
        pins=every_pin,
        pin_stamps=lambda query: " ".join(stamps[pins.query_key(query)]),
        without_page=without_page,
        typed=typed or {},
        now=time.time(),
        error=error,
    )


@router.get("")
def ranking_page(request: Request, q: Typed = "", was: str = "") -> Response:
    return _page(request, q, was)


@router.post("/weight")
def weigh(request: Request, fields: forms.Fields, site: Field, q: Field = "", was: Field = "") -> Response:
    store = services(request).store
    try:
        with store.write() as db:
            current = sites.locked(db, sites.named(db, site))
            sites.change(db, current, forms.safe_edits(fields, {"weight": str(current.options.weight)}))
    except BadInput as error:
        return _page(request, q, "", str(error), None if isinstance(error, forms.OutdatedForm) else fields)
    site_changes.update_index(store, current)
    return see_other("/admin/ranking", q=q, was=was, done="saved")


@router.post("/pin")
def pin(
    request: Request,
    fields: forms.Fields,
    q: Field = "",
    url: Field = "",
    boost: Field = "",
    starts: Field = "",
    ends: Field = "",
    was: Field = "",
    shown_pins: Field = "",
) -> Response:
    try:
        with services(request).store.write() as db:
            _check_was_shown(db, q, url, shown_pins)
            saved = pins.put(db, q, url, _factor(boost), starts, ends)
            outcome = "no_page" if not pins.has_page(db, saved) else "saved" if saved.active(time.time()) else "not_now"
    except BadInput as error:
        return _page(request, q, "", str(error), fields)
    return see_other("/admin/ranking", q=q, was=was, done=outcome)


def _factor(typed: str) -> float | None:
    try:
        return float(typed) if typed.strip() else None
    except ValueError:
        raise BadInput("A boost is a number, like 2 or 0.5.") from None


@router.post("/unpin")
def unpin(request: Request, q: Field, url: Field, was: Field = "", shown_pins: Field = "") -> Response:
    try:
        with services(request).store.write() as db:
            _check_was_shown(db, q, url, shown_pins)
            pins.remove(db, q, url)
    except BadInput as error:
        return _page(request, q, "", str(error))
    return see_other("/admin/ranking", q=q, was=was, done="saved")


def _check_was_shown(db: Connection, query: str, url: str, shown_pins: str) -> None:
    """Raise OutdatedForm if the form would replace or remove a pin that its page did not show."""
    if any(forms.stamp(one) not in shown_pins.split() for one in pins.find(db, query, url)):
        raise forms.OutdatedForm
