"""Loads the link graph of some sites from the store."""

from array import array
from collections.abc import Mapping
from typing import IO, NamedTuple

import numpy as np

from engine.crawl.scope import Scope
from engine.model import Site
from engine.signals.links.anchor_text import may_describe
from engine.signals.links.farms import SHORT_PAGE
from engine.signals.links.graph import LINK, ArrayFile, Graph
from engine.store.database import Connection
from engine.store.signals import site_graphs

_LONGEST_CHAIN = 5  # doublings: chains of up to 32 redirects and duplicates are followed
_ROWS = 500  # that are Python objects at one time
_SEARCHABLE, _LINKS_COUNT, _SHORT = 1, 2, 4


class LoadedGraph(NamedTuple):
    graph: Graph
    ids: np.ndarray  # of each URL's row in the store, in rising order
    searchable: np.ndarray
    site_ids: list[int]  # by the graph's number of each site


def load_graph(db: Connection, sites: Mapping[int, Site], new_since: float, file: IO[bytes]) -> LoadedGraph:
    """The graph of these sites, without their links to any others. Its links are written to the file."""
    site_ids = sorted(sites)
    ids, site, leads_to, flags = _load_urls(db, site_ids)
    searchable = flags & _SEARCHABLE > 0
    credited = _credited_pages(leads_to, searchable)
    del leads_to
    graph = Graph(site, flags & _SHORT > 0, credited, np.zeros(len(ids) + 1, np.int64), ArrayFile(file, LINK))
    via = _representatives(graph, [sites[one] for one in site_ids])
    step = min(max(len(ids) // 400, 10), 2000)
    for start in range(0, len(ids), step):
        sources = ids[start : start + step][flags[start : start + step] & _LINKS_COUNT > 0]
        if rows := site_graphs.outgoing(db, sources.tolist(), new_since):
            links = _links(graph, ids, via, rows)
            graph.file.append(links)
            np.add.at(graph.first_link, links["source"] + 1, 1)
    np.cumsum(graph.first_link, out=graph.first_link)
    return LoadedGraph(graph, ids, searchable, site_ids)


def owners(db: Connection, loaded: LoadedGraph, sites: Mapping[int, Site]) -> np.ndarray:
    """For each URL its site's number, or a negative number for its host if the operator did not name that host."""
    owner = loaded.graph.site.copy()
    numbers: dict[str, int] = {}
    for site in (site for site in sites.values() if "*" in site.options.hosts):
        scope = Scope(site)
        for rows in site_graphs.hosts(db, site.id, _ROWS):
            unnamed = {
                page: numbers.setdefault(host, -1 - len(numbers)) for page, host in rows if scope.is_open_web(host)
            }
            indexes = _indexes(loaded.ids, np.fromiter(unnamed, np.int64))
            owner[indexes[indexes >= 0]] = np.fromiter(unnamed.values(), np.int32)[indexes >= 0]
    return owner


def _load_urls(db: Connection, site_ids: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each URL's id, the number of its site, the number of the URL that it leads to or -1, and its flags."""
    ids, site, leads_to, flags = array("q"), array("i"), array("q"), array("B")
    numbers = {site_id: number for number, site_id in enumerate(site_ids)}
    for rows in site_graphs.nodes(db, site_ids, SHORT_PAGE, _ROWS):
        for page_id, site_id, credited_id, searchable, links_count, is_short in rows:
            ids.append(page_id)
            site.append(numbers[site_id])
            leads_to.append(credited_id)
            flags.append(searchable * _SEARCHABLE | links_count * _LINKS_COUNT | is_short * _SHORT)
    order = np.argsort(ids)
    sorted_ids = np.asarray(ids)[order]
    del ids
    return (
        sorted_ids,
        np.asarray(site)[order],
        _indexes(sorted_ids, np.asarray(leads_to))[order],
        np.asarray(flags)[order],
    )


def _indexes(ids: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted id stands among the sorted ids, or -1."""
    indexes = ids.searchsorted(wanted).astype(np.int32)
    if len(ids):
        indexes[ids.take(indexes, mode="clip") != wanted] = -1
        return indexes
    return indexes - 1


def _credited_pages(leads_to: np.ndarray, searchable: np.ndarray) -> np.ndarray:
    """For each URL, the page that its redirects, its duplicates and other sites' records of it lead to, or -1."""
    end = np.where(leads_to >= 0, leads_to, np.arange(len(leads_to), dtype=np.int32))
    for _ in range(_LONGEST_CHAIN):
        end = end[end]
    end[~searchable[end]] = -1
    return end


def _representatives(graph: Graph, sites: list[Site]) -> np.ndarray:
    """For each URL, one URL that stands for all of its site's URLs that lead to the same page. -1 if links to it pass
    nothing, as from a protected site to a page that people outside its groups can find.
    """
    via = graph.credited.copy()
    leaving = np.flatnonzero((via >= 0) & (graph.site != graph.site[via])).astype(np.int32)
    own, targets = graph.site[leaving].astype(np.int64), via[leaving]
    via[leaving] = leaving[_first_equal(own * len(graph) + targets)]
    pairs = own * len(sites) + graph.site[targets]
    refused = [pair for pair in np.unique(pairs) if not may_describe(*(sites[one] for one in divmod(pair, len(sites))))]
    via[leaving[np.isin(pairs, refused)]] = -1
    return via


def _first_equal(values: np.ndarray) -> np.ndarray:
    """For each value, the index of the first that is equal to it."""
    order = np.argsort(values, kind="stable")
    return order[values.searchsorted(values, sorter=order)]


def _links(graph: Graph, ids: np.ndarray, representative: np.ndarray, rows: list[tuple[int, str]]) -> np.ndarray:
    """The links that count, from the rows of `site_graphs.outgoing`."""
    codes = np.fromstring(",".join(text for _, text in rows), np.int64, sep=",")
    sources = _indexes(ids, np.array([page_id for page_id, _ in rows], np.int64)).astype(np.int64)
    source = np.repeat(sources, [text.count(",") + 1 for _, text in rows])
    linked = _indexes(ids, codes >> 2)
    via = representative[linked]
    counts = (linked >= 0) & (via >= 0) & (source != graph.credited[via])
    # Where two links of a page lead to one target through redirects, the one with more weight stays.
    packed = np.sort(((source * len(ids) + via) << 2 | (codes & 1 ^ 1) << 1 | codes >> 1 & 1)[counts])
    packed = packed[np.diff(packed >> 2, prepend=-1) != 0]
    links = np.empty(len(packed), LINK)
    links["source"], links["via"] = np.divmod(packed >> 2, len(ids))
    links["main"], links["new"] = packed & 2 == 0, packed & 1 == 1
    return links
