"""Picks the pages of a site that may have a version or another edition, so that only those are held in memory."""

from collections.abc import Callable, Iterable

from engine.signals.editions.folders import may_name_edition, path_of
from engine.store.signals.editions import SitePage


def possible_editions(read_pages: Callable[[], Iterable[SitePage]]) -> list[SitePage]:
    """`read_pages` gives all the site's pages, and is called twice if any may have an edition."""
    chosen: set[int] = set()
    canonical_keys: set[int | None] = set()
    first_at: dict[int, int] = {}  # a page's id, by the hash of its path without such folders
    for page in read_pages():
        host, *rest = path_of(page.url)
        plain = [folder for folder in rest[:-1] if not may_name_edition(folder)]
        if page.versions or page.translations or len(plain) < len(rest[:-1]):
            chosen.add(page.id)
            canonical_keys.add(page.canonical_key)
        if (first := first_at.setdefault(hash((host, *plain, *rest[-1:])), page.id)) != page.id:
            chosen |= {first, page.id}
    del first_at
    pages = read_pages() if chosen else ()
    return [page for page in pages if page.id in chosen or page.key in canonical_keys or page.depth == 0]
