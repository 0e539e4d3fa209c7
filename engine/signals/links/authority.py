"""Authority: PageRank over the stored link graph."""

from typing import IO

import numpy as np

from engine.signals.links.anchor_text import SITEWIDE_LINKS
from engine.signals.links.farms import FarmAnalysis, from_short_pages
from engine.signals.links.graph import ArrayFile, Graph, batch_size, count_into

DAMPING = 0.85
ROUNDS = 30
NEGLIGIBLE = 2.0**-7

# What a link weighs, where a long-standing one in the main text of the same site weighs 1.
OUTSIDE_MAIN_TEXT = 0.25
NEW = 0.5
FROM_ANOTHER_SITE = 3.0

_WEIGHTED_LINK = np.dtype([("source", np.int32), ("target", np.int32), ("weight", np.float32)])


def weigh_links(graph: Graph, farms: FarmAnalysis, file: IO[bytes]) -> tuple[ArrayFile, np.ndarray]:
    """Write the links with their weights to a file. Also returns, for each page, whether many links to it count as one.

    The pages of a farm pass on no rank.
    """
    weighted, repeats, sitewide = ArrayFile(file, _WEIGHTED_LINK), _repeats(graph), np.zeros(len(graph), bool)
    for links in graph.links():
        shared_by = np.where(from_short_pages(graph, links), farms.shared_by[links.target], 1)
        repeated = np.maximum(repeats[links.via], shared_by)
        sitewide[links.target[repeated > 1]] = True
        weight = np.where(links.main, 1.0, OUTSIDE_MAIN_TEXT)
        weight[links.new] *= NEW
        weight[links.via != links.target] *= FROM_ANOTHER_SITE
        weight /= repeated
        weight[farms.in_farm[links.source]] = 0
        weighted.append(np.rec.fromarrays([links.source, links.target, weight], _WEIGHTED_LINK))
    return weighted, sitewide


def _repeats(graph: Graph) -> np.ndarray:
    """By a link's `via`: if the link stands on half of its site's pages or more, the number of those pages; else 1."""
    counts = np.zeros(len(graph), np.int32)
    for links in graph.links():
        count_into(counts, links.via)
    linking = np.bincount(
        graph.site[graph.first_link[1:] > graph.first_link[:-1]], minlength=graph.site.max(initial=0) + 1
    )
    half = np.maximum(linking / 2, SITEWIDE_LINKS).astype(np.float32)
    counts[counts < half[graph.site]] = 1
    return counts


def levels(weighted: ArrayFile, pages: int) -> np.ndarray:
    """Each page's PageRank as log2 of its ratio to that of a page with no incoming links."""
    share, rank, passed = np.zeros(pages), np.ones(pages), np.empty(pages)
    for links in weighted.batches(batch_size(pages)):
        np.add.at(share, links["source"], links["weight"].astype(float))
    # Weights that sum to less than 1 are not scaled up, or a lone footer link would pass on a page's whole rank.
    np.divide(DAMPING, np.maximum(share, 1, out=share), out=share)
    # Rank that reaches a dead end is not spread over all pages, so one site's ranks don't depend on unrelated sites.
    for _ in range(ROUNDS):
        np.multiply(rank, share, out=passed)
        rank.fill(1)
        for links in weighted.batches(batch_size(pages)):
            np.add.at(rank, links["target"], passed[links["source"]] * links["weight"])
    del share, passed
    # What a page receives is rounded to half a doubling, so that a small change to the graph moves few pages.
    received = 2 ** (np.rint(2 * np.log2(np.maximum(rank - 1, NEGLIGIBLE, out=rank), out=rank)) / 2)
    del rank
    return np.where(received > NEGLIGIBLE, np.log2(1 + received).round(3), 0)
