"""Loading the link graph into arrays, and ranking it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from engine.model import Site
from engine.options import DAY
from engine.signals.links import authority
from engine.signals.links.anchor_text import may_describe
from engine.signals.links.authority import Graph
from engine.signals.links.farms import farms, reads_as_index
from engine.store.crawl import pages, sites
from engine.store.database import Connection
from engine.store.signals import link_graph as stored

_LONGEST_CHAIN = 5  # doublings: chains of up to 32 redirects and duplicates are followed


def rank_graph(db: Connection, now: float) -> tuple[dict[int, tuple[float, bool, bool]], dict[int, tuple[int, int]]]:
    """Authority, sitewide and farm of each searchable page; and the links and pages of each site."""
    batches = [np.array(rows, np.int64) for rows in stored.every_node(db)]
    if not batches:
        return {}, {}
    ids, site_id, key, is_searchable, target_id, has_say, depth, own_size = np.concatenate(batches).T.copy()
    searchable, speaks = is_searchable > 0, has_say > 0
    site_ids, site = np.unique(site_id, return_inverse=True)
    end = _ends(ids, key, site, searchable, target_id)
    links = _links(db, ids, speaks, np.where(searchable[end], end, -1), now // DAY * DAY - authority.NEW_FOR)
    known = {one.id: one for one in sites.every(db)}
    audiences = [known.get(one) for one in site_ids.tolist()]
    columns = zip(*(_allowed(batch, site, audiences) for batch in links), strict=True)
    graph = Graph(site.astype(np.int32), depth, own_size, *map(np.concatenate, columns))

    farm, chorus = farms(graph, lambda parent, entries: _is_index(db, int(ids[parent]), ids[entries[:200]].tolist()))
    repeated = np.maximum(authority.repeats(graph), chorus)
    sitewide = np.bincount(graph.target[repeated > 1], minlength=len(graph)) > 0
    levels = authority.levels(graph, repeated, farm)
    values = zip(*(column[searchable].tolist() for column in (ids, levels, sitewide, farm)), strict=True)
    ranks = {page: (level, wide, farmed) for page, level, wide, farmed in values}
    counts = (np.bincount(of, minlength=len(site_ids)).tolist() for of in (graph.site[graph.source], site[searchable]))
    return ranks, {one: (links, size) for one, links, size in zip(site_ids.tolist(), *counts, strict=True)}


def _is_index(db: Connection, parent_id: int, entry_ids: list[int]) -> bool:
    found = pages.by_ids(db, [parent_id, *entry_ids])
    if not (parent := found.pop(parent_id, None)):
        return True
    links_up: Counter[str] = Counter()
    for links in stored.incoming(db, stored.aliases(db, {parent_id: parent.key})[parent_id]).values():
        for _, _, text, count in links:
            links_up[text] += count
    return reads_as_index(parent, list(found.values()), links_up, stored.link_text(db, parent_id))


def _places(ids: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted id stands among the sorted ids, or -1."""
    places = np.minimum(ids.searchsorted(wanted), len(ids) - 1)
    return np.where(ids[places] == wanted, places, -1)


def _ends(
    ids: np.ndarray, key: np.ndarray, site: np.ndarray, searchable: np.ndarray, target_id: np.ndarray
) -> np.ndarray:
    """For each URL, the page that its redirects, its duplicates and other sites' records of it lead to."""
    target = _places(ids, target_id)
    best_first = np.lexsort((site, target < 0, ~searchable, key))
    same_url = best_first[key[best_first].searchsorted(key)]
    end = np.where(searchable, np.arange(len(ids)), np.where(target >= 0, target, same_url))
    for _ in range(_LONGEST_CHAIN):
        end = end[end]
    return end


def _links(
    db: Connection, ids: np.ndarray, speaks: np.ndarray, end: np.ndarray, new_since: float
) -> Iterator[tuple[np.ndarray, ...]]:
    """Source, target, main and new of the links, in batches."""
    for start in range(0, len(ids), 2000):
        rows = stored.outgoing(db, int(ids[start]), int(ids[start : start + 2000][-1]), new_since)
        codes = np.fromstring(",".join(text for _, text in rows), np.int64, sep=",")
        sources = _places(ids, np.array([page_id for page_id, _ in rows], np.int64))
        source = np.repeat(sources, [text.count(",") + 1 for _, text in rows]) if rows else sources
        linked = _places(ids, codes >> 2)
        target = end[linked]
        counts = (source >= 0) & speaks[source] & (linked >= 0) & (target >= 0) & (source != target)
        # Where redirects make two links of a page one, the weightier stays.
        packed = np.sort(((source * len(ids) + target) << 2 | (codes & 1 ^ 1) << 1 | codes >> 1 & 1)[counts])
        packed = packed[np.diff(packed >> 2, prepend=-1) != 0]
        source, target = np.divmod(packed >> 2, len(ids))
        yield source.astype(np.int32), target.astype(np.int32), packed & 2 == 0, packed & 1 == 1


def _allowed(links: tuple[np.ndarray, ...], site: np.ndarray, sites: list[Site | None]) -> tuple[np.ndarray, ...]:
    """Leave out the links through which a protected site would show in others' results."""
    pairs, which = np.unique(site[links[0]] * len(sites) + site[links[1]], return_inverse=True)
    allowed = [may_describe(sites[pair // len(sites)], sites[pair % len(sites)]) for pair in pairs.tolist()]
    return tuple(column[np.array(allowed, bool)[which]] for column in links)
