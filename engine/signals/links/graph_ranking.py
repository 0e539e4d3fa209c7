"""Ranks the link graph of some sites."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from tempfile import TemporaryFile

import numpy as np

from engine.errors import Unavailable
from engine.model import Site
from engine.options import DAY
from engine.signals.links import authority
from engine.signals.links.farms import find_farms
from engine.signals.links.graph_loading import load_graph, owners
from engine.store.database import Store

NEW_FOR = 30 * DAY

_PAGES_A_BATCH = 2000

Rank = tuple[float, bool, bool]  # a page's values of `authority`, `sitewide` and `farm` in the table `signals`


@dataclass(frozen=True, slots=True)
class GraphRanks:
    links: dict[int, int]  # how many each site has, by its id, in rising order
    site: np.ndarray  # this and the rest are for each URL; a site is given by its place in `links`
    ids: np.ndarray
    searchable: np.ndarray
    columns: tuple[np.ndarray, np.ndarray, np.ndarray]  # of a `Rank`

    def of_sites(self, site_ids: Collection[int]) -> Iterator[dict[int, Rank]]:
        """The ranks of these sites' pages, by page id, in batches."""
        is_wanted = np.array([site_id in site_ids for site_id in self.links], bool)
        chosen = np.flatnonzero(is_wanted[self.site] & self.searchable)
        for start in range(0, len(chosen), _PAGES_A_BATCH):
            batch = chosen[start : start + _PAGES_A_BATCH]
            ranks = zip(*(column[batch].tolist() for column in self.columns), strict=True)
            yield dict(zip(self.ids[batch].tolist(), ranks, strict=True))


def rank_graph(store: Store, sites: Mapping[int, Site], now: float) -> GraphRanks:
    """Rank these sites together, as if there were no others. Their links wait in the home folder, 22 bytes each."""
    home = store.settings.home
    try:
        with TemporaryFile(dir=home) as link_file, TemporaryFile(dir=home) as weight_file:
            with store.read() as db:
                loaded = load_graph(db, sites, now // DAY * DAY - NEW_FOR, link_file)
                owner = owners(db, loaded, sites)
            graph, ids, searchable, site_ids = loaded
            farms, site = find_farms(graph, owner), graph.site
            weighted, sitewide = authority.weigh_links(graph, farms, weight_file)
            links, in_farm = np.bincount(site, np.diff(graph.first_link), len(site_ids)).astype(int), farms.in_farm
            del loaded, graph, owner, farms
            columns = authority.levels(weighted, len(ids)), sitewide, in_farm
    except OSError as error:
        raise Unavailable(f"Can't write in {home}: {error.strerror}.") from None
    return GraphRanks(dict(zip(site_ids, links.tolist(), strict=True)), site, ids, searchable, columns)
