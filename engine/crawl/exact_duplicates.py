"""Pages of one site with exactly the same text. One is in the results, and another takes its place if it goes."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from engine.crawl import lifecycle
from engine.model import Page, Role
from engine.store.crawl import pages
from engine.store.database import Connection
from engine.version_names import version_like_folders


def choose_originals(
    db: Connection, groups: Collection[tuple[int, int]], since: Mapping[int, float], now: float
) -> tuple[dict[int, Page], set[int]]:
    """Choose the original in each group of a site's pages that have the same main text and side text.

    Pages in the folders of different versions are never duplicates, so that each version stays complete. Returns the
    changed pages, and the ids of those that enter or leave the results. `since` is when each site's crawl began: the
    order in which one crawl finds pages must not affect the choice.
    """
    members: dict[tuple[int, int | None, int | None, tuple[str, ...]], list[Page]] = defaultdict(list)
    for page in pages.sharing_text(db, {text_hash for _, text_hash in groups}):
        if (page.site_id, page.text_hash) in groups:
            members[page.site_id, page.text_hash, page.side_hash, version_like_folders(page.url)].append(page)
    changed, turned = {}, set()
    for (site_id, *_), group in members.items():
        original = _original(group, since[site_id])
        for page in group:
            target_id = None if page is original else original.id
            if page.target_id != target_id:
                was_searchable = page.searchable
                lifecycle.set_original(page, original, since[site_id], now)
                changed[page.id] = page
                if page.searchable != was_searchable:
                    turned.add(page.id)
    pages.save(db, changed.values())
    return changed, turned


def _original(group: list[Page], since: float) -> Page:
    """Choose the original.

    Prefer a URL that works, then a canonical, then the one in the results, then the simplest URL.
    """
    named = {page.canonical_key for page in group}
    some_work = any(not page.failures and (page.visited_at or 0) >= since for page in group)

    def rank(page: Page) -> tuple[object, ...]:
        incumbent = page.searchable and page.added_at is not None and page.added_at < since
        return (
            page.role is not Role.PAGE,
            some_work and page.failures > 0,
            page.key not in named,
            not incumbent,
            not page.root,
            f"/{page.language}/".lower() not in page.url.lower(),  # an untranslated page stands under each language
            "?" in page.url,
            len(page.url),
            page.url,
        )

    return min(group, key=rank)
