"""Serves the hits that are images, and the picture in a page's `image` field.

Search pages load nothing from other hosts, so what the crawl has no thumbnail of is fetched by the server.
"""

import threading
from collections.abc import Callable
from functools import partial

from anyio import to_thread
from cachetools import TTLCache
from fastapi import APIRouter, HTTPException, Request, Response

from engine.crawl import saved_robots
from engine.crawl.scope import Scope
from engine.document import Kind
from engine.index.fields.typed_values import FieldReader
from engine.model import Role, Site
from engine.search.page_markdown import is_refused, may_show
from engine.store.crawl import pages, sites, snapshots
from engine.store.database import Store
from engine.urls import host_of, origin_of, url_key
from engine.web.page_access import PathId, visible_page
from engine.web.picture_download import Picture, download
from engine.web.services import services

router = APIRouter(include_in_schema=False)

NO_PICTURE = "There is no picture of this page."

_CACHED_BYTES = 64 * 2**20
_CACHED_SECONDS = 600
_HEADERS = {
    "cache-control": f"private, max-age={_CACHED_SECONDS}",
    "cross-origin-resource-policy": "same-origin",
    # An SVG that is opened by itself has no origin, runs nothing and loads nothing.
    "content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
}

# By site and URL. A failure is kept too, so that searches can't make the server ask a host again and again.
_downloads: TTLCache[tuple[int, str], Picture | None] = TTLCache(
    _CACHED_BYTES, _CACHED_SECONDS, getsizeof=lambda picture: 1000 + len(picture.body if picture else b"")
)
_lock = threading.Lock()


@router.get("/picture/{page_id}")
async def picture(request: Request, page_id: PathId) -> Response:
    return await _served(_picture, request, page_id)


@router.get("/thumbnail/{page_id}")
async def thumbnail(request: Request, page_id: PathId) -> Response:
    return await _served(_thumbnail, request, page_id)


async def _served(find: Callable[[Request, int], Picture | None], request: Request, page_id: int) -> Response:
    found = await to_thread.run_sync(find, request, page_id, limiter=services(request).picture_limiter)
    if not found:
        raise HTTPException(404, NO_PICTURE)
    return Response(found.body, media_type=found.content_type, headers=_HEADERS)


def _thumbnail(request: Request, page_id: int) -> Picture | None:
    """The picture to show for an image hit.

    The crawl makes no thumbnail of an SVG, and may have had no time yet to fetch an embedded image.
    """
    if not (page := visible_page(request, page_id)):
        return None
    store = services(request).store
    with store.read() as db:
        site, snapshot = sites.get(db, page.site_id), snapshots.get(db, page.id)
        if not site or is_refused(db, page):
            return None
    if snapshot and (snapshot.document.kind != Kind.IMAGE or not may_show(snapshot.document)):
        return None
    if snapshot and snapshot.document.thumbnail:
        return Picture("image/webp", snapshot.document.thumbnail)
    return _downloaded(store, site, page.url)


def _picture(request: Request, page_id: int) -> Picture | None:
    """The thumbnail that the crawl made of it, or else the file itself."""
    if not (page := visible_page(request, page_id)):
        return None
    store = services(request).store
    with store.read() as db:
        site, document = sites.get(db, page.site_id), snapshots.documents(db, [page.id]).get(page.id)
        if not site or not document or is_refused(db, page):
            return None
        if not (url := FieldReader.of_store(db).read(page, document).shown.get("image")):
            return None
        for crawled in pages.by_keys(db, site.id, [url_key(url)]).values():
            stored = snapshots.get(db, crawled.id) if crawled.searchable else None
            if is_refused(db, crawled) or (stored and not may_show(stored.document)):
                return None
            if stored and stored.document.thumbnail:
                return Picture("image/webp", stored.document.thumbnail)
    return _downloaded(store, site, url)


def _downloaded(store: Store, site: Site, url: str) -> Picture | None:
    with _lock:
        if (site.id, url) in _downloads:
            return _downloads.get((site.id, url))
    scope = Scope(site)
    found = download(store.settings, url, partial(_may_fetch, store, site.id, scope), scope.names)
    with _lock:
        _downloads[site.id, url] = found
    return found


def _may_fetch(store: Store, site_id: int, scope: Scope, url: str) -> bool:
    """Whether a picture may be fetched, by the site's saved robots.txt and, on its own hosts, its scope."""
    if scope.names(host_of(url)) and scope.refusal(url, Role.EMBED):
        return False
    with store.read() as db:
        return not saved_robots.load(db, site_id, origin_of(url)).blocking_line(url)
