"""The adaptive schedule against a fixed interval, on simulated pages: python -m benchmarks.freshness"""

import math
import random
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from engine.crawl.lifecycle import next_state
from engine.document import Document, Resource
from engine.model import Fetched, Page, Visit
from engine.options import DAY, HOUR, SiteOptions

SPAN = 90 * DAY
# The mean time between changes. Each page's changes come at random, as a Poisson process.
RATES = (HOUR, 6 * HOUR, DAY, 3 * DAY, 7 * DAY, 30 * DAY, 365 * DAY, math.inf)


class Score(NamedTuple):
    fetches: int
    freshness: float  # the share of the time that a stored page equals the live one, averaged over pages


def compare(pages_per_rate: int = 200, seed: int = 1) -> tuple[Score, Score]:
    """The adaptive schedule's score, and that of even visits that add up to no fewer fetches."""
    chance = random.Random(seed)
    histories = [_changes(mean, chance) for mean in RATES for _ in range(pages_per_rate)]
    adaptive = _score(histories, [_adaptive_visits(changes) for changes in histories])
    count = math.ceil(adaptive.fetches / len(histories))
    return adaptive, _score(histories, [[SPAN * n / count for n in range(count)]] * len(histories))


def _changes(mean: float, chance: random.Random) -> list[float]:
    times = [0.0]
    while times[-1] < SPAN:
        times.append(times[-1] + chance.expovariate(1) * mean)
    return times[1:]


def _adaptive_visits(changes: Sequence[float]) -> list[float]:
    options, page = SiteOptions(url="example.org"), Page(1, 1, 1, "https://example.org/a", "example.org", depth=3)
    visits, now = [], 0.0
    while now < SPAN:
        visits.append(now)
        version = bisect_right(changes, now)
        page = next_state(
            page, Visit(page, Fetched(Resource(page.url, b""), Document(), version, version), now), options
        )
        now = page.next_visit or SPAN
    return visits


def _score(histories: Sequence[Sequence[float]], schedules: Sequence[Sequence[float]]) -> Score:
    fresh = sum(
        min(changes[bisect_right(changes, visit)], following) - visit
        for changes, visits in zip(histories, schedules, strict=True)
        for visit, following in pairwise([*visits, SPAN])
    )
    return Score(sum(map(len, schedules)), fresh / SPAN / len(histories))


if __name__ == "__main__":
    for name, score in zip(("adaptive", "fixed"), compare(), strict=True):
        print(f"{name:<9}{score.fetches:>8,} fetches, fresh {score.freshness:.1%} of the time")
