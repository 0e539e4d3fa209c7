"""Decides which sites' links to rank, alone or together, and stores the ranks.

A site's own sync stores only that site's ranks. They are final if no links connect it with another site. Otherwise
they are provisional, until the linked sites are ranked together and all of their ranks are stored.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.model import Site
from engine.options import DAY
from engine.store.crawl import sites
from engine.store.database import Connection, SiteIds, Store
from engine.store.indexing import index_queue
from engine.store.signals import page_signals, site_graphs, site_rankings
from engine.store.signals.page_signals import Stage
from engine.store.signals.site_rankings import SiteRanking

if TYPE_CHECKING:
    from engine.signals.links.graph_ranking import GraphRanks

# Beyond its own sites, a sync ranks or checks about this many URLs, which takes a second or two. More is left to a
# sync of the whole installation.
SMALL_WORK = 20_000
SMALL_GRAPH = 50_000  # links; ranking this many takes no time, so any change is enough
DRIFT = 0.02  # the share of a site's links or pages that may change before a larger site is ranked again
LONGEST_WAIT = 7 * DAY  # links age, and small changes add up


@dataclass(frozen=True, slots=True)
class JointRanking:
    """The ranks of some sites' pages, which have yet to be stored."""

    sites: dict[int, SiteRanking]  # as they were before their links were read
    ranks: "GraphRanks"

    def store(self, store: Store, site_ids: Collection[int], *, provisional: bool = False) -> None:
        """Store the ranks of some of the sites, which the caller has locked. Provisional ones only fill gaps."""
        for ranks in self.ranks.of_sites(site_ids):
            with store.write() as db:
                stored = site_graphs.ranks(db, ranks).items()
                moved = {
                    page: ranks[page] for page, old in stored if (old[0] is None if provisional else old != ranks[page])
                }
                page_signals.update(db, ("authority", "sitewide", "farm"), moved)
                index_queue.add(db, moved)
                page_signals.regroup(db, page_signals.with_near_copies(db, moved))
        with store.write() as db:
            site_rankings.save(db, {one: self.sites[one]._replace(provisional=provisional) for one in site_ids})


def rank_together(store: Store, site_ids: Iterable[int], now: float) -> JointRanking:
    from engine.signals.links.graph_ranking import rank_graph  # NumPy is slow to import

    with store.read() as db:
        known = sites.by_ids(db, list(site_ids))
        states, pages = _states(db, known, now), page_signals.count_pages(db, known)
    ranks = rank_graph(store, known, now)
    return JointRanking({one: states[one]._replace(links=ranks.links[one], pages=pages[one]) for one in states}, ranks)


def rank_own_sites(store: Store, site_ids: SiteIds, now: float, *, everything: bool) -> None:
    """Rank those of these sites whose links or pages have changed enough."""
    with store.read() as db:
        states = _states(db, sites.by_ids(db, site_ids), now)
        last, unranked = site_rankings.by_ids(db, states), page_signals.count_unranked(db, states)
        edited = set(page_signals.sites_at_stage(db, site_ids, Stage.MEASURED))
        due = {
            one
            for one, state in states.items()
            if everything or one not in last or _is_due(state, last[one], unranked[one], one in edited)
        }
        linked = set() if everything else _linked_with_others(db, due)
    if final := due - linked:
        ranking = rank_together(store, final, now)
        ranking.store(store, ranking.sites)
    if with_gaps := {one for one in linked if unranked[one] or one not in last}:
        # With few enough linked pages, the new ones get their final ranks at once, and are not indexed twice.
        with store.read() as db:
            neighbourhood = with_gaps | with_linked_sites(db, sorted(with_gaps), SMALL_WORK)
        ranking = rank_together(store, neighbourhood, now)
        ranking.store(store, with_gaps & ranking.sites.keys(), provisional=True)
    if waiting := linked - with_gaps:
        with store.write() as db:
            noted = {one: states[one]._replace(links=last[one].links, pages=last[one].pages) for one in waiting}
            site_rankings.save(db, {one: state._replace(provisional=True) for one, state in noted.items()})


def waiting_sites(db: Connection, now: float) -> set[int]:
    """The sites that wait to be ranked together with those that they are linked with."""
    return site_rankings.provisional(db) | site_rankings.older_than(db, now - LONGEST_WAIT)


def with_linked_sites(db: Connection, site_ids: Iterable[int], most_urls: float) -> set[int]:
    """These sites and all that links connect with them, leaving out each group that would pass a number of URLs."""
    chosen: set[int] = set()
    too_large: set[int] = set()
    for site_id in site_ids:
        if site_id in chosen or site_id in too_large:
            continue
        group, reached, urls = {site_id}, {site_id}, 0
        while reached and group.isdisjoint(too_large):
            urls += site_graphs.count_urls(db, reached)
            if urls > most_urls:
                break
            reached = {other for _, other in site_graphs.linked_sites(db, reached)} - group
            group |= reached
        if reached:
            too_large |= group
        else:
            chosen |= group
            most_urls -= urls
    return chosen


def _states(db: Connection, known: Mapping[int, Site], now: float) -> dict[int, SiteRanking]:
    changes = site_rankings.link_changes(db, known)
    return {
        one: SiteRanking(now, count, [known[one].crawled_at is None, *known[one].groups])
        for one, count in changes.items()
    }


def _is_due(state: SiteRanking, last: SiteRanking, unranked: int, edited: bool) -> bool:
    if state.conditions != last.conditions:
        return True
    changed_links = state.links_changed - last.links_changed
    if last.links < SMALL_GRAPH:
        return bool(changed_links or edited)
    return changed_links > DRIFT * last.links or unranked > DRIFT * last.pages


def _linked_with_others(db: Connection, site_ids: set[int]) -> set[int]:
    """Those of these sites that links connect with a site that is not among them, directly or through each other."""
    neighbours = defaultdict(set)
    for own, other in site_graphs.linked_sites(db, site_ids):
        neighbours[other].add(own)
    found: set[int] = set()
    reached = neighbours.keys() - site_ids
    while reached := {own for other in reached for own in neighbours[other]} - found:
        found |= reached
    return found
