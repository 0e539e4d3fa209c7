"""Turns the counts of a number's bands into a few ranges with round ends."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from decimal import ROUND_FLOOR, Context, Decimal
from functools import lru_cache

from engine.search.results import FacetValue

MOST_RANGES = 6
_ENOUGH_RANGES = 4
_LEADING_DIGITS = (1, 2, 5, 10)

Range = tuple[float, float]  # from the first, and up to but not including the second

_ZERO = 0.0, math.nextafter(0, 1)


def ranges(bands: Mapping[str, int]) -> list[FacetValue]:
    """A facet's ranges, lowest first.

    Each is a filter, such as 10..<20, that finds exactly the results counted for it.
    """
    enough = min(_ENOUGH_RANGES, math.ceil(len(bands) / 2))
    for fineness in range(3):
        counts: dict[Range, int] = defaultdict(int)
        for band, count in bands.items():
            counts[_ranges_around(band)[fineness]] += count
        if len(counts) >= enough:
            break
    rows = [(low, high, count) for (low, high), count in sorted(counts.items())]
    while len(rows) > MOST_RANGES:
        at = min(range(len(rows) - 1), key=lambda at: rows[at][2] + rows[at + 1][2])
        rows[at : at + 2] = [(rows[at][0], rows[at + 1][1], rows[at][2] + rows[at + 1][2])]
    return [FacetValue(_as_filter(low, high), count) for low, high, count in rows]


@lru_cache(maxsize=10_000)
def _ranges_around(band: str) -> tuple[Range, ...]:
    """Three ranges that hold a band, the widest first. For 340 they are 200 to 500, 300 to 400, and 340 to 350."""
    if not (number := Decimal(band)):
        return (_ZERO,) * 3
    powers = (number.adjusted() - 1, number.adjusted())
    ends = sorted(Decimal(digit).scaleb(power).copy_sign(number) for digit in _LEADING_DIGITS for power in powers)
    above = bisect_right(ends, number)
    precisions = (Context(prec=digits, rounding=ROUND_FLOOR) for digits in (1, 2))
    narrower = [(one.plus(number), one.next_plus(one.plus(number))) for one in precisions]
    return tuple((float(low), float(high)) for low, high in [(ends[above - 1], ends[above]), *narrower])


def _as_filter(low: float, high: float) -> str:
    if high == _ZERO[1]:
        return f"{low:.15g}..0" if low else "0"
    return f"{low:.15g}..<{high:.15g}"
