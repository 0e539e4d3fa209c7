"""Which other sites' pages may read the API, as the embedded search box does."""

import time
from functools import lru_cache

from fastapi import Request

from engine.store.crawl import sites
from engine.store.database import Store
from engine.urls import host_of
from engine.web.request_guard import entries, host_name, is_loopback
from engine.web.services import services

REREAD_SECONDS = 10


def share(request: Request) -> bool:
    """Let the asking page read the answer if it may, and say whether it may.

    Not every origin may, or any site that a user visits could read an intranet's index through their browser.
    """
    origin = request.headers.get("origin")
    if origin is None:
        return False
    store = services(request).store
    allowed = {host_name(entry) for entry in entries(store.settings.embed_origins)}
    if (
        "*" in allowed
        or host_name(origin) in allowed
        or is_loopback(host_name(origin))
        or origin.partition("://")[2] in _crawled_hosts(store, time.monotonic() // REREAD_SECONDS)
    ):
        request.state.shared_with = origin
        return True
    return False


@lru_cache(maxsize=1)
def _crawled_hosts(store: Store, _period: float) -> set[str]:
    with store.read() as db:
        return {host_of(site.landing_url or site.options.url) for site in sites.every(db) if site.public}
