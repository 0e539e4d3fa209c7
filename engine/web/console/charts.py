"""Pages, errors and freshness over time, as points for the template to draw."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from engine.options import DAY, HOUR
from engine.store.runs import Run

DAYS = 90
SLOTS = 60  # the most points in a chart


class Point(NamedTuple):
    at: float
    value: float
    x: float  # from 0 to 100, rightwards
    y: float  # from 0 to 100, downwards


@dataclass(frozen=True, slots=True)
class Chart:
    points: list[Point]
    top: float  # the value at the upper edge


def charts(runs: list[Run], since: float) -> dict[str, Chart]:
    """`runs` are in the order of their ends. A site counts as its last run left it, until its next."""
    if not runs:
        return {}
    start, end = max(since, runs[0].ended_at or 0), max(since, runs[-1].ended_at or 0)
    slots: dict[int, list[Run]] = {}
    for run in runs:
        share = max(0.0, (run.ended_at or 0) - start) / (end - start) if end > start else 0
        slots.setdefault(round(share * (SLOTS - 1)), []).append(run)
    latest: dict[int, Run] = {}
    pages, errors, ages = {}, {}, {}
    for ended in slots.values():
        latest.update((run.site_id, run) for run in ended)
        at = max(start, ended[-1].ended_at or 0)
        pages[at] = total = float(sum(run.pages or 0 for run in latest.values()))
        errors[at] = float(sum(run.errors for run in ended if (run.ended_at or 0) >= since))
        ages[at] = sum((run.pages or 0) * _age(run, at) for run in latest.values()) / total if total else 0.0
    age_unit = next((unit for unit in (DAY, HOUR, 60.0) if max(ages.values()) > unit), 1.0)
    return {"pages": _chart(pages), "errors": _chart(errors), "age": _chart(ages, age_unit)}


def _age(run: Run, at: float) -> float:
    return (run.mean_age or 0) + at - (run.ended_at or 0)


def _chart(values: dict[float, float], unit: float = 1.0) -> Chart:
    first, last = min(values), max(values)
    highest = max(1.0, max(values.values()) / unit)
    step = 10 ** math.floor(math.log10(highest))
    top = math.ceil(highest / step) * step * unit

    def across(at: float) -> float:
        return 2 + 96 * (at - first) / (last - first) if last > first else 50

    return Chart([Point(at, v, round(across(at), 1), round(100 - 100 * v / top, 1)) for at, v in values.items()], top)
