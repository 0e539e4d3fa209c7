"""The stored copy of a page."""

import hashlib
from base64 import b64encode

from fastapi import APIRouter, HTTPException, Request, Response
from markupsafe import Markup

from engine.model import Page, Site
from engine.search.page_markdown import is_refused, may_show
from engine.store.crawl import sites, snapshots
from engine.store.crawl.snapshots import Snapshot
from engine.web.assets import source
from engine.web.page_access import PathId, visible_page
from engine.web.search_parameters import Typed
from engine.web.services import services
from engine.web.snapshot_html import readable_copy
from engine.web.templating import render

router = APIRouter(include_in_schema=False)

NO_COPY = "There is no stored copy of this page."


def _stored(request: Request, page_id: int) -> tuple[Site, Page, Snapshot]:
    if page := visible_page(request, page_id):
        with services(request).store.read() as db:
            site = sites.get(db, page.site_id)
            snapshot = None if is_refused(db, page) else snapshots.get(db, page.id)
        if site and snapshot and may_show(snapshot.document):
            return site, page, snapshot
    raise HTTPException(404, NO_COPY)


@router.get("/snapshot/{page_id}")
def snapshot_page(request: Request, page_id: PathId, q: Typed = "") -> Response:
    site, page, snapshot = _stored(request, page_id)
    style = source("theme.css") + source("snapshot.css")
    copy = readable_copy(snapshot, page.url, site.options, q)
    response = render(request, "snapshot.html", page=page, snapshot=snapshot, copy=copy, query=q, style=Markup(style))
    # Should anything slip through the cleaner, it has no origin, runs nothing and loads nothing.
    style_hash = b64encode(hashlib.sha256(style.encode()).digest()).decode()
    response.headers["content-security-policy"] = (
        f"sandbox allow-popups allow-popups-to-escape-sandbox; default-src 'none'; style-src 'sha256-{style_hash}'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    response.headers["x-dns-prefetch-control"] = "off"
    return response
