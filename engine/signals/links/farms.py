"""Finds link farms: many short pages that exist only to link to a page that is not part of their own site."""

from collections.abc import Iterator
from statistics import median_high
from typing import NamedTuple

import numpy as np

from engine.signals.links.anchor_text import SITEWIDE_LINKS
from engine.signals.links.graph import Graph, Links, count_into

FEWEST_PAGES = 50
SHORT_PAGE = 800  # bytes of a page's own text
SHORT_PAGE_SHARE = 0.9  # of the pages that link to the target
MOST_OTHER_LINKS = 2  # a page with more has a menu, so it belongs to a real site

_FEWEST_AT_ONCE = 10_000  # links


class FarmAnalysis(NamedTuple):
    in_farm: np.ndarray  # for each page, whether it is part or target of a farm
    shared_by: np.ndarray  # for each page, how many of its links from short pages share the weight of one


def find_farms(graph: Graph, owner: np.ndarray) -> FarmAnalysis:
    """Find the pages of link farms, and the links that together count as only one.

    `owner` is the same for two pages that belong together. Links between such pages are never a farm.
    """
    in_farm = np.zeros(len(graph), bool)
    shared_by = np.ones(len(graph), np.int32)
    for target, pages in _linked_from_short_pages(graph):
        # Even outside a farm, many short pages that link only to one target count together as one link.
        if not _other_links(graph, target, pages, main_only=True):
            shared_by[target] = len(pages)
        foreign = pages[owner[pages] != owner[target]]
        if len(foreign) >= FEWEST_PAGES and _other_links(graph, target, foreign, main_only=False) <= MOST_OTHER_LINKS:
            in_farm[foreign] = in_farm[target] = True
    return FarmAnalysis(in_farm, shared_by)


def from_short_pages(graph: Graph, links: Links) -> np.ndarray:
    """Which of these links are in the main text of a short page."""
    return graph.is_short[links.source] & links.main


def _linked_from_short_pages(graph: Graph) -> Iterator[tuple[int, np.ndarray]]:
    """Each page that gets nearly all its links from the main text of short pages, with those pages in rising order."""
    suspects, counts = _suspects(graph)
    # They are taken in groups, so that the links in memory are about as many as the graph has pages.
    group_of = np.cumsum(counts) // max(len(graph) // 2, _FEWEST_AT_ONCE)
    for group in np.unique(group_of):
        targets, sizes = suspects[group_of == group], counts[group_of == group]
        is_chosen = np.zeros(len(graph), bool)
        is_chosen[targets] = True
        pairs, filled = np.empty(sizes.sum(), np.int64), 0
        for links in graph.links():
            chosen = is_chosen[links.target] & from_short_pages(graph, links)
            found = links.target[chosen].astype(np.int64) << 32 | links.source[chosen]
            pairs[filled : filled + len(found)] = found
            filled += len(found)
        pairs.sort()
        for target, size, end in zip(targets, sizes, np.cumsum(sizes), strict=True):
            yield int(target), pairs[end - size : end].astype(np.int32)


def _suspects(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """The pages that get nearly all their links from short pages, and the number of those links for each."""
    counts, totals = np.zeros(len(graph), np.int32), np.zeros(len(graph), np.int32)
    for links in graph.links():
        count_into(counts, links.target[from_short_pages(graph, links)])
        count_into(totals, links.target)
    many = np.flatnonzero(counts >= SITEWIDE_LINKS).astype(np.int32)
    # Every page has one ordinary link: the one that the crawl found it by.
    suspects = many[counts[many] >= SHORT_PAGE_SHARE * (totals[many] - 1)]
    return suspects, counts[suspects]


def _other_links(graph: Graph, target: int, pages: np.ndarray, *, main_only: bool) -> int:
    """The median number of links that these pages have, apart from those to the target and to each other."""
    sample = map(graph.links_of, pages[:: len(pages) // 20 + 1].tolist())
    linked = (links.target[links.main] if main_only else links.target for links in sample)
    return median_high(
        int(np.count_nonzero((targets != target) & (pages.take(pages.searchsorted(targets), mode="clip") != targets)))
        for targets in linked
    )
