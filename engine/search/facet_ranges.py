"""Turns the counts of a number's bands into a few ranges with round ends."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from decimal import ROUND_FLOOR, Context, Decimal
from functools import lru_cache

from engine.search.results import FacetValue

MOST_RANGES = 6
_ENOUGH_RANGES = 4
_LEADING_DIGITS = (1, 2, 5, 10)

Range = tuple[Decimal, Decimal]  # from the first, and up to but not including the second


def ranges(bands: Mapping[str, int]) -> list[FacetValue]:
    """From the lowest. Each value is a filter, such as 10..<20, that finds just the results that were counted."""
    for fineness in range(3):
        counts: Counter[Range] = Counter()
        for band, count in bands.items():
            counts[_ranges_around(band)[fineness]] += count
        if len(counts) >= min(_ENOUGH_RANGES, len(bands)):
            break
    rows = [(low, high, count) for (low, high), count in sorted(counts.items())]
    while len(rows) > MOST_RANGES:
        at = min(range(len(rows) - 1), key=lambda at: rows[at][2] + rows[at + 1][2])
        rows[at : at + 2] = [(rows[at][0], rows[at + 1][1], rows[at][2] + rows[at + 1][2])]
    return [
        FacetValue(f"{_written(low)}..<{_written(high)}" if low or high else "0", count) for low, high, count in rows
    ]


@lru_cache(maxsize=10_000)
def _ranges_around(band: str) -> tuple[Range, Range, Range]:
    """Three ranges that hold a band, the widest first. For 340 they are 200 to 500, 300 to 400, and 340 to 350."""
    if not (number := Decimal(band)):
        return ((number, number),) * 3
    one_digit, two_digits = (Context(prec=digits, rounding=ROUND_FLOOR) for digits in (1, 2))
    magnitudes = (number.adjusted() - 1, number.adjusted())
    ends = sorted(Decimal(digit).scaleb(power).copy_sign(number) for digit in _LEADING_DIGITS for power in magnitudes)
    above = bisect_right(ends, number)
    rounded = one_digit.plus(number)
    return (
        (ends[above - 1], ends[above]),
        (rounded, one_digit.next_plus(rounded)),
        (number, two_digits.next_plus(number)),
    )


def _written(number: Decimal) -> str:
    return f"{number.normalize():f}" if abs(number.adjusted()) < 20 else str(number.normalize())
