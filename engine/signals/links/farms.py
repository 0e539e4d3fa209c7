"""Finds link farms: many short pages that exist only to link to a page that is not part of their own site."""

from collections.abc import Iterator
from statistics import median_high
from typing import NamedTuple

import numpy as np

from engine.signals.links.anchor_text import SITEWIDE_LINKS
from engine.signals.links.authority import Graph

FEWEST_PAGES = 50
SHORT_PAGE = 800  # bytes of a page's own text
SHORT_PAGE_SHARE = 0.9  # of the pages that link to the target
MOST_OTHER_LINKS = 2  # a page with more has a menu, so it belongs to a real site


class FarmAnalysis(NamedTuple):
    in_farm: np.ndarray  # for each page, whether it is part or target of a farm
    shared_by: np.ndarray  # for each link, how many links share the weight of one with it


def find_farms(graph: Graph, owner: np.ndarray) -> FarmAnalysis:
    """Find the pages of link farms, and the links that together count as only one.

    `owner` is the same for two pages that belong together. Links between such pages are never a farm.
    """
    in_farm = np.zeros(len(graph), bool)
    shared_by = np.ones(len(graph.source), np.int32)
    for target, links in _linked_from_short_pages(graph):
        pages = graph.source[links]
        # Even outside a farm, many short pages that link only to one target count together as one link.
        if not _other_links(graph, target, pages, main_only=True):
            shared_by[links] = len(links)
        foreign = pages[owner[pages] != owner[target]]
        if len(foreign) >= FEWEST_PAGES and _other_links(graph, target, foreign, main_only=False) <= MOST_OTHER_LINKS:
            in_farm[foreign] = in_farm[target] = True
    return FarmAnalysis(in_farm, shared_by)


def _linked_from_short_pages(graph: Graph) -> Iterator[tuple[int, np.ndarray]]:
    """Each page that gets nearly all its links from the main text of short pages, with the indexes of those links."""
    short = (graph.own_size >= 0) & (graph.own_size < SHORT_PAGE)
    from_short = short[graph.source] & graph.main
    # A start page links to its site's pages so that they can be found.
    from_start = np.flatnonzero(from_short & (graph.depth == 0)[graph.source])
    from_short[from_start] = graph.site[graph.source[from_start]] != graph.site[graph.target[from_start]]
    counts = np.bincount(graph.target[from_short], minlength=len(graph))
    # Every page has one ordinary link: the one that the crawl found it by.
    totals = np.bincount(graph.target, minlength=len(graph)) - 1
    suspect = (counts >= SITEWIDE_LINKS) & (counts >= SHORT_PAGE_SHARE * totals)
    links = np.flatnonzero(from_short & suspect[graph.target])
    links = links[np.argsort(graph.target[links], kind="stable")]
    targets = np.flatnonzero(suspect)
    yield from zip(targets.tolist(), np.split(links, np.cumsum(counts[targets]))[:-1], strict=True)


def _other_links(graph: Graph, target: int, pages: np.ndarray, *, main_only: bool) -> int:
    """The median number of links that these pages have, apart from those to the target and to each other."""
    inside = {target, *pages.tolist()}
    sample = pages[:: len(pages) // 20 + 1]
    spans = (_links_of(graph, page) for page in sample)
    linked = (graph.target[span][graph.main[span]] if main_only else graph.target[span] for span in spans)
    return median_high(len(set(targets.tolist()) - inside) for targets in linked)


def _links_of(graph: Graph, page: int) -> slice:
    """The range of the graph's link arrays that holds a page's outgoing links."""
    number = graph.source.dtype.type(page)  # or numpy would convert the whole array to search it
    return slice(graph.source.searchsorted(number), graph.source.searchsorted(number, "right"))
