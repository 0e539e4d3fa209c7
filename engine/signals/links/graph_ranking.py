"""Loading the link graph into arrays, and ranking it."""

from collections.abc import Iterator

import numpy as np

from engine.crawl.scope import Scope
from engine.model import Site
from engine.options import DAY
from engine.signals.links import authority
from engine.signals.links.anchor_text import may_describe
from engine.signals.links.authority import Graph
from engine.signals.links.farms import find_farms
from engine.store.crawl import sites
from engine.store.database import Connection
from engine.store.signals import link_graph as stored

_LONGEST_CHAIN = 5  # doublings: chains of up to 32 redirects and duplicates are followed


def rank_graph(db: Connection, now: float) -> tuple[dict[int, tuple[float, bool, bool]], dict[int, tuple[int, int]]]:
    """Returns each searchable page's authority, sitewide and farm values, and each site's counts of links and pages."""
    batches = [np.array(rows, np.int64) for rows in stored.every_node(db)]
    if not batches:
        return {}, {}
    ids, site_id, key, is_searchable, target_id, counts_links, depth, own_size = np.concatenate(batches).T.copy()
    searchable, links_count = is_searchable > 0, counts_links > 0
    site_ids, site = np.unique(site_id, return_inverse=True)
    end = _credited_pages(ids, key, site, searchable, target_id)
    links = _links(db, ids, links_count, np.where(searchable[end], end, -1), now // DAY * DAY - authority.NEW_FOR)
    known = {one.id: one for one in sites.every(db)}
    audiences = [known.get(one) for one in site_ids.tolist()]
    columns = zip(*(_allowed(batch, site, audiences) for batch in links), strict=True)
    graph = Graph(site.astype(np.int32), depth, own_size, *map(np.concatenate, columns))

    farm, shared_by = find_farms(graph, _owners(db, ids, site_id, known))
    repeated = np.maximum(authority.repeats(graph), shared_by)
    sitewide = np.bincount(graph.target[repeated > 1], minlength=len(graph)) > 0
    levels = authority.levels(graph, repeated, farm)
    values = zip(*(column[searchable].tolist() for column in (ids, levels, sitewide, farm)), strict=True)
    ranks = {page: (level, wide, farmed) for page, level, wide, farmed in values}
    counts = (np.bincount(of, minlength=len(site_ids)).tolist() for of in (graph.site[graph.source], site[searchable]))
    return ranks, {one: (links, size) for one, links, size in zip(site_ids.tolist(), *counts, strict=True)}


def _owners(db: Connection, ids: np.ndarray, site_id: np.ndarray, known: dict[int, Site]) -> np.ndarray:
    """For each URL its site's id, or a negative number for its host if the operator did not name that host."""
    owner = site_id.copy()
    numbers: dict[str, int] = {}
    for site in (site for site in known.values() if "*" in site.options.hosts):
        scope = Scope(site)
        for host, page_ids in stored.pages_by_host(db, site.id).items():
            if scope.is_open_web(host):
                indexes = _indexes(ids, np.array(page_ids, np.int64))
                owner[indexes[indexes >= 0]] = numbers.setdefault(host, -1 - len(numbers))
    return owner


def _indexes(ids: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted id stands among the sorted ids, or -1."""
    indexes = np.minimum(ids.searchsorted(wanted), len(ids) - 1)
    return np.where(ids[indexes] == wanted, indexes, -1)


def _credited_pages(
    ids: np.ndarray, key: np.ndarray, site: np.ndarray, searchable: np.ndarray, target_id: np.ndarray
) -> np.ndarray:
    """For each URL, the page that its redirects, its duplicates and other sites' records of it lead to."""
    target = _indexes(ids, target_id)
    best_first = np.lexsort((site, target < 0, ~searchable, key))
    same_url = best_first[key[best_first].searchsorted(key)]
    end = np.where(searchable, np.arange(len(ids)), np.where(target >= 0, target, same_url))
    for _ in range(_LONGEST_CHAIN):
        end = end[end]
    return end


def _links(
    db: Connection, ids: np.ndarray, links_count: np.ndarray, end: np.ndarray, new_since: float
) -> Iterator[tuple[np.ndarray, ...]]:
    """The links in batches, each as four arrays: source, target, whether it is in the main text, whether it is new."""
    for start in range(0, len(ids), 2000):
        rows = stored.outgoing(db, int(ids[start]), int(ids[start : start + 2000][-1]), new_since)
        codes = np.fromstring(",".join(text for _, text in rows), np.int64, sep=",")
        sources = _indexes(ids, np.array([page_id for page_id, _ in rows], np.int64))
        source = np.repeat(sources, [text.count(",") + 1 for _, text in rows]) if rows else sources
        linked = _indexes(ids, codes >> 2)
        target = end[linked]
        counts = (source >= 0) & links_count[source] & (linked >= 0) & (target >= 0) & (source != target)
        # Where two links of a page lead to one target through redirects, the one with more weight stays.
        packed = np.sort(((source * len(ids) + target) << 2 | (codes & 1 ^ 1) << 1 | codes >> 1 & 1)[counts])
        packed = packed[np.diff(packed >> 2, prepend=-1) != 0]
        source, target = np.divmod(packed >> 2, len(ids))
        yield source.astype(np.int32), target.astype(np.int32), packed & 2 == 0, packed & 1 == 1


def _allowed(links: tuple[np.ndarray, ...], site: np.ndarray, sites: list[Site | None]) -> tuple[np.ndarray, ...]:
    """Leave out the links from a protected site to pages that people outside its groups can find."""
    pairs, which = np.unique(site[links[0]] * len(sites) + site[links[1]], return_inverse=True)
    allowed = [may_describe(sites[pair // len(sites)], sites[pair % len(sites)]) for pair in pairs.tolist()]
    return tuple(column[np.array(allowed, bool)[which]] for column in links)
