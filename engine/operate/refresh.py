"""Fetches just the given URLs now, within their sites, as after a deploy."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from engine.crawl import crawl_start
from engine.crawl.admission import Admission
from engine.crawl.build_folder import BuildFolder
from engine.errors import BadInput, NotFound, OrbweaveError, Unavailable
from engine.model import Excluded, Page, Reason, Site
from engine.operate.crawl_command import run_crawl
from engine.operate.why import explain_reason, owner
from engine.store.crawl import held_visits, pages, sites
from engine.store.database import Connection, Store
from engine.store.indexing import index_queue
from engine.urls import parse_url

MAX_URLS = 10_000


@dataclass(frozen=True, slots=True)
class Refreshed:
    url: str
    site: str
    fetched: bool  # the site has answered, if only to say that the page is gone, and the results reflect that
    searchable: bool
    reason: Reason
    message: str


def refresh(store: Store, urls: Sequence[str], only_site_ids: Collection[int] | None = None) -> list[Refreshed]:
    """Fetch these URLs now, wait until the index has the changes, and return what became of each.

    The crawl is another process, so any thread may call this.
    """
    began = time.time()
    with store.write() as db:
        targets = _targets(db, urls, only_site_ids)
        for site in {site.id: site for site, _ in targets}.values():
            if site.options.folder:
                BuildFolder(site.options.folder, site.options.url).check()
        chosen = [(site, url, crawl_start.admit_named(db, Admission(site), url, began)) for site, url in targets]
    page_ids = [page.id for _, _, page in chosen if isinstance(page, Page)]
    problem = _crawl(store, page_ids) if page_ids else None
    with store.read() as db:
        results = [_result(db, site, url, page, began) for site, url, page in chosen]
        # A problem with a page shows in its result. Any other must not pass for success.
        if problem and (all(result.fetched for result in results) or index_queue.count(db)):
            raise Unavailable(problem)
    return results


def _targets(db: Connection, urls: Sequence[str], only_site_ids: Collection[int] | None) -> list[tuple[Site, str]]:
    """Each URL with every site that visits it, or with the site whose scope it is in if it is new."""
    if not 0 < len(urls) <= MAX_URLS:
        raise BadInput(f"A refresh takes from 1 to {MAX_URLS:,} URLs. For more, crawl the site.")
    targets = []
    for url in dict.fromkeys(map(parse_url, urls)):
        visiting = [sites.get(db, page.site_id) for page in pages.by_url(db, url) if page.next_visit is not None]
        found = [site for site in visiting or [owner(db, url)[0]] if site]
        found = [site for site in found if only_site_ids is None or site.id in only_site_ids]
        if not found:
            raise NotFound(f"{url} belongs to no site that is crawled. Nothing was refreshed.")
        if all(site.options.spider for site in found):
            spider = found[0].options.spider
            raise BadInput(f"{url} comes from a spider of your own. Run it with: scrapy crawl {spider}")
        targets += [(site, url) for site in found if not site.options.spider]
    return targets


def _crawl(store: Store, page_ids: list[int]) -> str | None:
    """Crawl these pages in another process. Returns what went wrong, or None."""
    try:
        run_crawl(store.settings, {"pages": ",".join(map(str, page_ids))})
    except OrbweaveError as problem:
        return str(problem)
    return None


def _result(db: Connection, site: Site, url: str, chosen: Page | Excluded, began: float) -> Refreshed:
    if isinstance(chosen, Excluded):
        return Refreshed(
            url, site.name, False, False, chosen.reason, explain_reason(url, site, chosen.reason, chosen.detail).message
        )
    page = pages.get(db, chosen.id) or chosen
    if held_visits.of_pages(db, [page.id]):
        message = explain_reason(url, site, Reason.NOTICE, None).message + " Its stored text is kept."
        return Refreshed(url, site.name, False, page.searchable, Reason.NOTICE, message)
    fetched = (page.visited_at or 0) >= began and page.failing_since is None
    message = explain_reason(url, site, page.reason, page.detail).message
    if page.searchable and not fetched:
        message = f"It could not be fetched, and keeps its stored text: {page.detail or 'the crawl ended early'}."
    return Refreshed(url, site.name, fetched, page.searchable, page.reason, message)
