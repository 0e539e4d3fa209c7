"""Link farms: many pages with little to say, made to link to one page."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import median_high
from typing import NamedTuple

import numpy as np

from engine.model import Page
from engine.signals.links.anchor_text import SITEWIDE_LINKS
from engine.signals.links.authority import Graph
from engine.signals.spam.stuffing import SALES_TALK

FEWEST_PAGES = 50
SLIGHT = 800  # bytes of a page's own text
SLIGHT_SHARE = 0.9  # of the pages that link to the target
MOST_TARGETS = 2  # a page that backs more than this has a menu, as has one whose text links to more other pages

_WAY_BACK = re.compile(
    r"^\W*$|[←↑«‹<]|返回|目录|目錄|首页|首頁|上一|列表|\b(back|up|home|index|contents|overview|list|all|more|return"
    r"|parent|top|main|menu|archives?|category|gallery|zurück|retour|volver)\b"
)


class Backing(NamedTuple):
    farmed: np.ndarray  # for each page, whether it is part or target of a farm
    chorus: np.ndarray  # for each link, the number of links that count as one with it


def farms(graph: Graph, is_index: Callable[[int, np.ndarray], bool]) -> Backing:
    """`is_index` says whether a page and those that it leads to call each other what an index and its entries do."""
    backed = {}
    chorus = np.ones(len(graph.source), np.int32)
    for target, links in _suspects(graph):
        pages = graph.source[links]
        others = _other_links(graph, target, pages, main_only=True)
        if not others:
            chorus[links] = len(links)
        if (
            len(pages) >= FEWEST_PAGES
            and others <= MOST_TARGETS
            and not _is_rightly_linked(graph, target, pages, is_index)
        ):
            backed[target] = pages
    promoted = np.zeros(len(graph), np.int32)
    for pages in backed.values():
        promoted[pages] += 1
    farmed = np.zeros(len(graph), bool)
    for target, pages in backed.items():
        farm = pages[promoted[pages] <= MOST_TARGETS]
        if len(farm) >= FEWEST_PAGES:
            farmed[farm] = farmed[target] = True
    return Backing(farmed, chorus)


def _suspects(graph: Graph) -> Iterator[tuple[int, np.ndarray]]:
    """The pages that have nearly all their links from short pages, with the places of those links."""
    slight = (graph.own_size >= 0) & (graph.own_size < SLIGHT)
    backing = slight[graph.source] & graph.main
    # The start page leads to its site's pages, and is not there to back one of them.
    first = np.flatnonzero(backing & (graph.depth == 0)[graph.source])
    backing[first] = graph.site[graph.source[first]] != graph.site[graph.target[first]]
    backers = np.bincount(graph.target[backing], minlength=len(graph))
    # One other link is to be expected, however few the backers: the one that leads to the page.
    others = np.bincount(graph.target, minlength=len(graph)) - 1
    suspect = (backers >= SITEWIDE_LINKS) & (backers >= SLIGHT_SHARE * others)
    links = np.flatnonzero(backing & suspect[graph.target])
    links = links[np.argsort(graph.target[links], kind="stable")]
    targets = np.flatnonzero(suspect)
    yield from zip(targets.tolist(), np.split(links, np.cumsum(backers[targets]))[:-1], strict=True)


def _other_links(graph: Graph, target: int, pages: np.ndarray, *, main_only: bool) -> int:
    """How many links the median one of these pages has, but for those to the target and to each other."""
    inside = {target, *pages.tolist()}
    sample = pages[:: len(pages) // 20 + 1]
    spans = (_links_of(graph, page) for page in sample)
    linked = (graph.target[span][graph.main[span]] if main_only else graph.target[span] for span in spans)
    return median_high(len(set(targets.tolist()) - inside) for targets in linked)


def _is_rightly_linked(
    graph: Graph, target: int, pages: np.ndarray, is_index: Callable[[int, np.ndarray], bool]
) -> bool:
    """A farm's target may lead to its backers as an index does. But an index's pages are part of a site."""
    if not (_is_parent(graph, target, pages) or _lists(graph, target, pages)):
        return False
    apart = graph.depth[target] > 0 and not _other_links(graph, target, pages, main_only=False)
    return not apart or is_index(target, pages)


def reads_as_index(parent: Page, entries: Sequence[Page], links_up: Counter[str], links_down: str) -> bool:
    """Whether the entries are in the parent's folder, or their links say "back", or each calls the other by title."""
    folder = re.sub(r"(/index)?\.\w+$|/$", "", parent.url.partition("?")[0])
    if folder.count("/") > 2 and _most([one.url.startswith(folder) for one in entries]):
        return True
    said = max(sorted(links_up), key=links_up.__getitem__, default="").lower()
    if _WAY_BACK.search(said):
        return True
    listed = {_first_words(line) for line in links_down.split("\n")}
    by_title = said in (parent.title or "").lower() and not SALES_TALK.search(said)
    return by_title and _most([_first_words(one.title or "") in listed for one in entries])


def _first_words(text: str) -> str:
    """The start of a title, which leaves out the site's name."""
    return re.split(r"\s[-–—|·:]\s", text.lower())[0]


def _most(answers: Sequence[bool]) -> bool:
    return sum(answers) * 2 > len(answers)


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


def _lists(graph: Graph, target: int, pages: np.ndarray) -> bool:
    """An overview's text names many of the pages that refer to it, though a table of contents leads to them first."""
    span = _links_of(graph, target)
    own = pages[graph.site[pages] == graph.site[target]]
    return bool(np.isin(own, graph.target[span][graph.main[span]]).sum() * 3 >= len(pages))


def _children(graph: Graph, pages: np.ndarray) -> np.ndarray:
    """The pages that these link to, further from the start page than they are."""
    found = [np.empty(0, graph.target.dtype)]
    for page in pages:
        linked = graph.target[_links_of(graph, page)]
        found.append(linked[graph.depth[linked] > graph.depth[page]])
    return np.unique(np.concatenate(found))


def _links_of(graph: Graph, page: int) -> slice:
    """Where a page's links stand in the graph."""
    number = graph.source.dtype.type(page)  # or numpy would convert the whole array to search it
    return slice(graph.source.searchsorted(number), graph.source.searchsorted(number, "right"))
