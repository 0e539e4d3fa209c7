"""Authority: PageRank over the stored link graph."""

from dataclasses import dataclass

import numpy as np

from engine.options import DAY
from engine.signals.links.anchor_text import SITEWIDE_LINKS

DAMPING = 0.85
ROUNDS = 30
NEGLIGIBLE = 2.0**-7
NEW_FOR = 30 * DAY

# What a link weighs, where a long-standing one in the main text of the same site weighs 1.
OUTSIDE_MAIN_TEXT = 0.25
NEW = 0.5
FROM_ANOTHER_SITE = 3.0


@dataclass(slots=True)
class Graph:
    """The link graph as arrays.

    Pages are numbered from 0. Links are sorted by source and target, with at most one for each pair.
    """

    site: np.ndarray  # of each page, numbered from 0
    depth: np.ndarray
    own_size: np.ndarray
    source: np.ndarray  # of each link
    target: np.ndarray
    main: np.ndarray
    new: np.ndarray

    def __len__(self) -> int:
        return len(self.site)


def repeats(graph: Graph) -> np.ndarray:
    """For each link that stands on half of its site's pages or more, the number of those pages; else 1."""
    site = graph.site[graph.source]
    counts = np.empty(len(site), np.int32)
    inside = site == graph.site[graph.target]
    counts[inside] = np.bincount(graph.target[inside], minlength=len(graph))[graph.target[inside]]
    pairs = site[~inside].astype(np.int64) * len(graph) + graph.target[~inside]
    _, which, across = np.unique(pairs, return_inverse=True, return_counts=True)
    counts[~inside] = across[which]
    linking = np.bincount(graph.source, minlength=len(graph)) > 0
    half = np.maximum(np.bincount(graph.site, linking) / 2, SITEWIDE_LINKS).astype(np.float32)
    counts[counts < half[site]] = 1
    return counts


def levels(graph: Graph, repeated: np.ndarray, farmed: np.ndarray) -> np.ndarray:
    """Each page's PageRank as log2 of its ratio to that of a page with no incoming links.

    `farmed` pages pass on no rank.
    """
    weight = np.where(graph.main, 1.0, OUTSIDE_MAIN_TEXT)
    weight[graph.new] *= NEW
    weight[graph.site[graph.source] != graph.site[graph.target]] *= FROM_ANOTHER_SITE
    weight /= repeated
    weight[farmed[graph.source]] = 0
    # Weights that sum to less than 1 are not scaled up, or a lone footer link would pass on a page's whole rank.
    share = DAMPING / np.maximum(np.bincount(graph.source, weight, len(graph)), 1)
    degree = np.bincount(graph.source, minlength=len(graph))
    # Rank that reaches a dead end is not spread over all pages, so one site's ranks don't depend on unrelated sites.
    rank: np.ndarray = np.ones(len(graph))
    for _ in range(ROUNDS):
        passed = np.repeat(rank * share, degree)
        passed *= weight
        rank = 1 + np.bincount(graph.target, passed, len(graph))
    # What a page receives is rounded to half a doubling, so that a small change to the graph moves few pages.
    received = 2 ** (np.rint(2 * np.log2(np.maximum(rank - 1, NEGLIGIBLE))) / 2)
    return np.where(received > NEGLIGIBLE, np.log2(1 + received).round(3), 0)
