"""Link farms: many pages with little to say, made to link to one page."""

import numpy as np

from engine.ranking.authority import Graph

FEWEST_PAGES = 50
SLIGHT = 800  # bytes of a page's own text
SLIGHT_SHARE = 0.9  # of the pages that link to the target
MOST_TARGETS = 2  # a page that backs more than this has a menu


def farms(graph: Graph) -> np.ndarray:
    """Which pages are part or target of a farm."""
    slight = (graph.own_size >= 0) & (graph.own_size < SLIGHT)
    backing = slight[graph.source] & graph.main
    backers = np.bincount(graph.target[backing], minlength=len(graph))
    suspect = (backers >= FEWEST_PAGES) & (backers >= SLIGHT_SHARE * np.bincount(graph.target, minlength=len(graph)))
    backing &= suspect[graph.target]
    order = np.argsort(graph.target[backing], kind="stable")
    sources, targets = graph.source[backing][order], graph.target[backing][order]
    backed = {}
    for target in np.flatnonzero(suspect).tolist():
        pages = sources[slice(*targets.searchsorted([target, target + 1]))]
        if not _is_parent(graph, target, pages):
            backed[target] = pages
    promoted = np.zeros(len(graph), np.int32)
    for pages in backed.values():
        promoted[pages] += 1
    farmed = np.zeros(len(graph), bool)
    for target, pages in backed.items():
        farm = pages[promoted[pages] <= MOST_TARGETS]
        if len(farm) >= FEWEST_PAGES:
            farmed[farm] = farmed[target] = True
    return farmed


def _is_parent(graph: Graph, target: int, pages: np.ndarray) -> bool:
    """Short pages rightly link up to their site's start page, or to the index that leads to them."""
    below = pages[(graph.site[pages] == graph.site[target]) & (graph.depth[pages] > graph.depth[target])]
    if len(below) * 2 < len(pages):
        return False
    if graph.depth[target] == 0:
        return True
    reached = level = np.array([target])
    for _ in range(3):
        level = _children(graph, level)
        reached = np.union1d(reached, level)
    return bool(np.isin(below, reached).sum() * 2 >= len(pages))


def _children(graph: Graph, pages: np.ndarray) -> np.ndarray:
    """The pages that these link to, further from the start page than they are."""
    found = [np.empty(0, graph.target.dtype)]
    for page in pages.astype(graph.source.dtype):
        linked = graph.target[graph.source.searchsorted(page) : graph.source.searchsorted(page, "right")]
        found.append(linked[graph.depth[linked] > graph.depth[page]])
    return np.unique(np.concatenate(found))
