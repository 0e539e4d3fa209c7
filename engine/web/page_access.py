"""The one check between a page's id and anything that the store holds of it."""

from typing import Annotated

from fastapi import Path, Request

from engine.model import Page
from engine.store.crawl import pages, sites
from engine.web.services import services
from engine.web.viewer import visitor

MAX_ID = 2**53 - 1  # what JavaScript can count to

PathId = Annotated[int, Path(ge=1, le=MAX_ID)]


def visible_page(request: Request, page_id: int) -> Page | None:
    """A page that this visitor could find by searching. One that is hidden looks like one that never was."""
    asking = visitor(request)
    with services(request).store.read() as db:
        page = pages.get(db, page_id)
        site = sites.get(db, page.site_id) if page and page.searchable else None
    return page if site and asking.may_see(site) else None
