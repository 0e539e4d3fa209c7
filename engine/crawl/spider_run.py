"""A run of one of the user's own spiders. The spider decides what to fetch, so its site has no frontier."""

from collections.abc import Sequence
from dataclasses import replace

from engine.crawl.admission import Admission
from engine.crawl.crawl_end import CrawlEnd, erase_expired_text
from engine.crawl.lifecycle import has_content
from engine.crawl.recording import Recording, SiteRun
from engine.errors import BadInput
from engine.model import Excluded, Fetched, Page, Reason, Site, Unchanged, Visit
from engine.store.crawl import pages, runs, sites
from engine.store.database import Connection


def begin(db: Connection, spider: str, start_url: str, job_id: str, now: float) -> SiteRun:
    """Start a run on the spider's site, which is added if it is new."""
    site = sites.of_spider(db, spider) or _new_site(db, spider, start_url)
    return SiteRun(Admission(site), now, runs.start(db, site.id, job_id, now, deep=True), deep=True)


def record(db: Connection, run: SiteRun, visits: Sequence[Visit]) -> dict[int, Page]:
    """Record the visits that stand for a spider's items, and return their pages by URL key.

    The visits' pages need only a URL, its key and its host.
    """
    site_id = run.site.id
    known = pages.by_keys(db, site_id, [visit.page.key for visit in visits])
    new = [replace(visit.page, site_id=site_id, first_seen=visit.at) for visit in visits if visit.page.key not in known]
    pages.add(db, new)
    known |= {page.key: page for page in new}
    recording = Recording(db, {site_id: run})
    recording.record([_of_stored_page(visit, known[visit.page.key]) for visit in visits])
    return {page.key: page for page in recording.states.values()}


def finish(db: Connection, run: SiteRun, crawl_end: CrawlEnd, yielded: set[int], now: float, *, complete: bool) -> None:
    """Let the removal guard judge the run. After a complete one, it also judges the pages that were not yielded."""
    if complete:
        recording = Recording(db, {run.site.id: run})
        for batch in pages.scheduled(db, run.site.id):
            missing = [page for page in batch if has_content(page) and page.key not in yielded]
            recording.record([Visit(page, Excluded(Reason.NOT_YIELDED), now) for page in missing])
        sites.update(db, run.site.id, crawled_at=now)
    crawl_end.release_edits(db, before=float("inf"))
    crawl_end.judge(db, finished=complete)
    erase_expired_text(db, run.site.id, now)


def _new_site(db: Connection, spider: str, start_url: str) -> Site:
    """Add a site for the spider. If the operator has already added one with the spider's name, that one is used."""
    site = sites.find(db, spider)
    if site is None:
        return sites.register(db, {"name": spider, "url": start_url, "spider": spider})
    if site.options.spider or any(pages.of_site(db, site.id)):
        raise BadInput(
            f"The items of the spider {spider!r} are not stored, since another site has that name. "
            "Rename the spider or the site."
        )
    return sites.change(db, site, {"spider": spider})


def _of_stored_page(visit: Visit, page: Page) -> Visit:
    outcome = visit.outcome
    if isinstance(outcome, Fetched) and outcome.body_hash is not None and outcome.body_hash == page.body_hash:
        return Visit(page, Unchanged(), visit.at)
    return replace(visit, page=page, url=visit.page.url)
