"""Estimates, from the stored pages and links, how much of a site a change of options would remove."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from engine.crawl import reachability
from engine.crawl.admission import Admission
from engine.document import Kind, Resource
from engine.model import Page, Role, Site
from engine.options import SiteOptions
from engine.store.crawl import pages, snapshots
from engine.store.database import Connection
from engine.urls import url_key

# The options that can take pages, or all of their text, out of the results.
NARROWING = ("url", "depth", "include", "exclude", "hosts", "traps", "languages", "keep", "drop")

_SAMPLE = 15  # pages that new selectors are tried on


class Loss(NamedTuple):
    pages: int
    total: int  # the site's pages in the results


def severe_loss(db: Connection, site: Site, options: SiteOptions) -> Loss | None:
    """The loss, if these options remove more than half of a site, and more than its present options will."""
    if site.options.spider or all(getattr(options, name) == getattr(site.options, name) for name in NARROWING):
        return None
    scheduled = {page.id: page for batch in pages.scheduled(db, site.id) for page in batch}
    results = {page.id for page in scheduled.values() if page.searchable and page.role is Role.PAGE}
    if not results:
        return None
    moved = url_key(options.url) != url_key(site.options.url)
    changed = replace(site, options=options, landing_url=None if moved else site.landing_url)
    kept = results & _kept(db, changed, scheduled)
    if (options.keep, options.drop) != (site.options.keep, site.options.drop):
        emptied = round(len(kept) * _share_emptied(db, options, [scheduled[page_id] for page_id in kept]))
    else:
        emptied = 0
    lost = len(results) - len(kept) + emptied
    # A loss that was agreed to earlier, and waits for the next crawl, is not asked about again.
    if lost * 2 > len(results) and (emptied or (results - kept) & _kept(db, site, scheduled)):
        return Loss(lost, len(results))
    return None


def _kept(db: Connection, site: Site, scheduled: dict[int, Page]) -> set[int]:
    """The pages that would stay: the site's rules and languages allow them, and allowed pages link to them."""
    rules, start = Admission(site), {url_key(url) for url in (site.options.url, site.landing_url) if url}
    has_routes = any(page.root and page.key in start for page in scheduled.values())
    if has_routes:
        allowed = {page.id for page in scheduled.values() if not rules.refusal(page)}
        allowed &= reachability.measure(db, site.id, through=allowed).keys()
    else:
        # The links from a new start page are not known yet, so only the scope can be judged.
        allowed = {page.id for page in scheduled.values() if not rules.refusal(replace(page, root=False, depth=0))}
    return {page_id for page_id in allowed if site.options.keeps_language(scheduled[page_id].language)}


def _share_emptied(db: Connection, options: SiteOptions, candidates: Sequence[Page]) -> float:
    """The share of a sample of pages that the selectors `keep` and `drop` would leave with no text."""
    from engine.extract.extraction import extract

    sample, emptied = sorted(candidates, key=lambda page: page.key)[:_SAMPLE], 0
    for page in sample:
        if page.kind == Kind.PAGE and (stored := snapshots.get(db, page.id)) and stored.document.text:
            resource = Resource(page.url, stored.body, stored.headers, keep=options.keep, drop=options.drop)
            emptied += not extract(resource).text.strip()
    return emptied / len(sample) if sample else 0.0
