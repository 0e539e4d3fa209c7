"""Pages, errors and freshness over time, as points for the template to draw."""

import math
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from engine.options import DAY, HOUR
from engine.store.crawl.runs import Run

DAYS = 90
SLOTS = 60  # runs that end in the same sixtieth of a chart make one point


class Point(NamedTuple):
    at: float
    value: float
    x: float  # from 0 to 100, rightwards
    y: float  # from 0 to 100, downwards


@dataclass(frozen=True, slots=True)
class Chart:
    points: list[Point]
    top: float  # the value at the upper edge
    start: float
    end: float


def charts(runs: list[Run], since: float, now: float, pages_now: int) -> dict[str, Chart]:
    """Build the charts of pages, errors and freshness.

    `runs` are in the order of their ends. Between two of its runs, a site has the pages that the first one left.

    The chart of pages ends at `pages_now`, which also counts crawls that are running or have crashed.
    """
    if not runs:
        return {}
    start = max(since, _end(runs[0]))
    end = max(now, _end(runs[-1]), start + 1)
    latest: dict[int, Run] = {}
    pages, errors, ages = {}, {}, {}
    for _, slot in groupby(runs, lambda run: round(SLOTS * max(0, _end(run) - start) / (end - start))):
        ended = list(slot)
        latest.update((run.site_id, run) for run in ended)
        at = max(start, _end(ended[-1]))
        pages[at], ages[at] = _pages_and_age(list(latest.values()), at)
        errors[at] = float(sum(run.errors for run in ended if _end(run) >= since))
    # Pages go on ageing when nothing crawls them.
    pages[end], ages[end] = pages_now, _pages_and_age(list(latest.values()), end)[1]
    age_unit = next((unit for unit in (DAY, HOUR, 60.0) if max(ages.values()) > unit), 1.0)
    series = {"pages": (pages, 1.0), "errors": (errors, 1.0), "age": (ages, age_unit)}
    return {name: _chart(values, unit, start, end) for name, (values, unit) in series.items()}


def _end(run: Run) -> float:
    return run.ended_at or 0


def _pages_and_age(runs: list[Run], at: float) -> tuple[float, float]:
    """How many pages these runs left, and their mean age."""
    total = sum(run.pages or 0 for run in runs)
    return total, sum((run.pages or 0) * ((run.mean_age or 0) + at - _end(run)) for run in runs) / max(total, 1)


def _chart(values: dict[float, float], unit: float, start: float, end: float) -> Chart:
    highest = max(1.0, max(values.values()) / unit)
    step = 10 ** math.floor(math.log10(highest))
    top = math.ceil(highest / step) * step * unit
    points = [
        Point(at, value, round(100 * (at - start) / (end - start), 1), round(100 - 100 * value / top, 1))
        for at, value in values.items()
    ]
    return Chart(points, top, start, end)
