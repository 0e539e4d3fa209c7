"""Finds which pages a site's stored links still reach from its start page and sitemaps, and at what depth."""

from collections.abc import Collection, Iterator, Mapping

from engine.crawl.admission import Admission, step
from engine.crawl.link_depth import Route, shortest_routes
from engine.extract.sitemaps_and_feeds import CUT_OFF
from engine.model import Excluded, Page, Reason
from engine.store.crawl import links, pages, routes
from engine.store.database import Connection

# A URL that fails in one of these ways will not open later and show links that we have missed.
_FINAL_REASONS = (Reason.DEAD_NAME, Reason.PRIVATE_ADDRESS)
_FINAL_STATUSES = (400, 401, 403, 405, 451)


def measure(db: Connection, site_id: int, through: Collection[int] | None = None) -> dict[int, Route]:
    """The shortest route to each page that can be reached, by page id. `through` limits whose links are followed."""
    roles, roots = routes.roles_and_roots(db, site_id)
    graph = links.graph(db, roles if through is None else through)

    def links_of(source: int) -> Iterator[tuple[int, int]]:
        ends = iter(graph.get(source, ()))
        return ((target, step(flags, roles[source], roles[target])) for target, flags in zip(ends, ends, strict=True))

    return shortest_routes(roots, links_of)


def may_be_incomplete(db: Connection, site_id: int, found: Mapping[int, Route]) -> bool:
    """Whether the routes pass a failing page or a truncated sitemap, which may link to pages that seem unreachable."""
    failing = routes.failing_pages(
        db, site_id, final_reasons=_FINAL_REASONS, final_statuses=_FINAL_STATUSES, detail=CUT_OFF
    )
    return not found.keys().isdisjoint(failing)


def save_depths(
    db: Connection, rules: Admission, found: Mapping[int, Route]
) -> tuple[list[tuple[Page, Excluded]], set[int]]:
    """Store each page's depth, and the page that it was found on.

    Returns the pages that are unreachable or excluded by the rules, and the text hashes of all other pages.
    """
    cut_off, texts = [], set()
    for batch in pages.of_site(db, rules.site.id):
        moved = [page for page in batch if page.id in found and found[page.id] != (page.depth, page.found_on)]
        for page in moved:
            page.depth, page.found_on = found[page.id]
        pages.save(db, moved)
        for page in (page for page in batch if page.next_visit is not None):
            if verdict := rules.refusal(page) if page.id in found else Excluded(Reason.ORPHANED):
                cut_off.append((page, verdict))
            elif page.text_hash is not None:
                texts.add(page.text_hash)
    return cut_off, texts
