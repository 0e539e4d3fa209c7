"""Checks that the viewer may see a page, for every route that takes a page's id."""

from typing import Annotated

from fastapi import Path, Request

from engine.model import Page
from engine.store.crawl import pages, sites
from engine.web.services import services
from engine.web.viewer import viewer

MAX_ID = 2**53 - 1  # what JavaScript can count to

PathId = Annotated[int, Path(ge=1, le=MAX_ID)]


def visible_page(request: Request, page_id: int) -> Page | None:
    """A page that this viewer could find by searching. One that is hidden looks like one that never was."""
    asking = viewer(request)
    with services(request).store.read() as db:
        page = pages.get(db, page_id)
        site = sites.get(db, page.site_id) if page and page.searchable else None
    return page if site and asking.may_see(site) else None
