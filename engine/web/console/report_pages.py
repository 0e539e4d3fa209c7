"""The console's read-only pages: why a URL is missing, what people search for, and the reports."""

import time
from typing import Annotated, get_args

from fastapi import APIRouter, HTTPException, Query, Request, Response

from engine.errors import BadInput
from engine.operate import reports
from engine.operate.why import explain
from engine.options import DAY
from engine.store.crawl import sites
from engine.store.scheduling import heartbeats
from engine.store.users import feedback
from engine.timestamps import iso
from engine.web.services import services
from engine.web.templating import render

SHOWN_QUERIES = 25
SHOWN_ROWS = 200

router = APIRouter()


@router.get("/why")
def why(request: Request, url: str = "") -> Response:
    store = services(request).store
    try:
        answer = explain(store, url) if url.strip() else None
    except BadInput as error:
        return render(request, "console/why.html", 400, url=url, answer=None, error=str(error))
    now = time.time()
    with store.read() as db:
        scheduling = bool(heartbeats.running(db, now))
    return render(request, "console/why.html", url=url, answer=answer, error=None, scheduling=scheduling, now=iso(now))


@router.get("/queries")
def queries(request: Request, days: Annotated[int, Query(ge=1, le=3650)] = 30) -> Response:
    store, since = services(request).store, time.time() - days * DAY
    with store.read() as db:
        lists = {kind: feedback.queries(db, since, kind, SHOWN_QUERIES) for kind in get_args(feedback.QueryKind)}
    return render(request, "console/queries.html", lists=lists, days=days, kept=store.settings.feedback_days)


@router.get("/reports/{name}.csv")
def download(request: Request, name: str, site: str = "", since: str = "") -> Response:
    table = reports.build(services(request).store, name, site, since)
    headers = {"content-disposition": f'attachment; filename="orbweave-{table.name}.csv"'}
    return Response(reports.to_csv(table), media_type="text/csv", headers=headers)


@router.get("/reports")
@router.get("/reports/{name}")
def report(request: Request, name: str = "broken", site: str = "", since: str = "") -> Response:
    if name not in reports.REPORTS:
        raise HTTPException(404)
    store = services(request).store
    with store.read() as db:
        names = [known.name for known in sites.every(db)]
    try:
        table, error = reports.build(store, name, site, since, SHOWN_ROWS, quick=True), None
    except BadInput as refusal:
        table, error = None, str(refusal)
    return render(
        request,
        "console/report.html",
        400 if error else 200,
        name=name,
        table=table,
        error=error,
        reports=reports.REPORTS,
        url_columns=reports.URL_COLUMNS,
        site_names=names,
        site=site,
        since=since,
    )
