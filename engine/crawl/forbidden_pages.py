"""Tells a page that has been locked from a crawler that is being blocked. Both get 403.

A 403 is about the page if another page of the same host opens afterwards.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from engine.store.crawl import frontier, page_samples
from engine.store.crawl.held_visits import Hold
from engine.store.database import Connection
from engine.urls import host_of

_MOST_PROBES = 3  # for each host, in one run
_OVERTAKING = 5.0  # seconds by which a slow 200 from before a block may be recorded after the first 403


class ForbiddenPages:
    def __init__(self, site_id: int) -> None:
        self._site_id = site_id
        self._probes: Counter[str] = Counter()

    def locked(self, db: Connection, holds: Sequence[Hold]) -> list[Hold]:
        """The held 403s that are about the page itself: another page of the same host has loaded since."""
        found = []
        for host, own in _by_host(holds).items():
            if neighbour := page_samples.last_opened(db, self._site_id, host):
                opened = neighbour.visited_at or 0
                after_all = opened > max(hold.at for hold in own)
                found += [hold for hold in own if after_all or opened > hold.at + _OVERTAKING]
        return found

    def probe(self, db: Connection, holds: Sequence[Hold]) -> bool:
        """For each host of these holds, queue a page that loaded last time, to test for a block.

        Returns whether any was queued.
        """
        probes = []
        for host in _by_host(holds):
            if self._probes[host] < _MOST_PROBES and (page := page_samples.last_opened(db, self._site_id, host)):
                self._probes[host] += 1
                probes.append(page.id)
        frontier.add(db, probes)
        return bool(probes)


def _by_host(holds: Sequence[Hold]) -> dict[str, list[Hold]]:
    grouped = defaultdict(list)
    for hold in holds:
        grouped[host_of(hold.url)].append(hold)
    return grouped
