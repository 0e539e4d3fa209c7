"""The value of a filter such as brand:acme, price:<100 or published:2025..2026, as a condition of the index."""

import math
import re
from datetime import UTC, datetime, timedelta

from engine.extract.written_values import read_date, read_number
from engine.field_specs import FieldSpec, FieldType
from engine.index.fields import page_field_encoding
from engine.index.query import InRange, Is

_COMPARISON = re.compile(r"(<=|>=|<|>|≤|≥|=)?(.+)", re.DOTALL)
_RANGE = re.compile(r"(.*?)\.\.(<?)(.*)", re.DOTALL)
_PERIOD = re.compile(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?")
# Digits, with a currency sign or a unit at most. Anything more, such as 10-20, would be read as its first number.
_ONE_NUMBER = re.compile(r"[-−+]?[^\w\s<>=]?[\d.,]*\d(?:[eE][-+]?\d+)?\s?(?:[^\w\s<>=+-]|[万萬亿億元円])?")
_DAY = 24 * 3600

Extent = tuple[float, float]  # from the first, and up to but not including the second


def condition(spec: FieldSpec, text: str) -> Is | InRange | None:
    """The index condition for a filter's value. None if the text is not a value or range of the field's type."""
    if not spec.is_ordered:
        return Is(page_field_encoding.KEYS, (page_field_encoding.key(spec.name, text),))
    if parts := _RANGE.fullmatch(text.strip()):
        return _between(spec, *parts.groups())
    parts = _COMPARISON.fullmatch(text.strip())
    if not parts or not (extent := _extent(spec, parts[2])):
        return None
    start, end = extent
    match parts[1]:
        case "<":
            return InRange(spec, high=start)
        case "<=" | "≤":
            return InRange(spec, high=end)
        case ">":
            return InRange(spec, low=end)
        case ">=" | "≥":
            return InRange(spec, low=start)
        case _:
            return InRange(spec, start, end)


def advice(spec: FieldSpec) -> str:
    """Says how to write a filter for a number or a date."""
    one, other = ("2025", "2026-03-05") if spec.type is FieldType.DATE else ("10", "20")
    name = spec.name
    return f"{name} takes a {spec.type}, as in {name}:{other}, {name}:<{other} or {name}:{one}..{other}."


def period(text: str) -> tuple[int, int] | None:
    """The start and end of 2026, 2026-01 or 2026-01-31, in seconds since the epoch."""
    if not (match := _PERIOD.fullmatch(text)):
        return None
    try:
        start = datetime(int(match[1]), int(match[2] or 1), int(match[3] or 1), tzinfo=UTC)
        later = start + timedelta(days=1 if match[3] else 31 if match[2] else 366)
    except (ValueError, OverflowError):
        return None
    return int(start.timestamp()), int((later if match[3] else later.replace(day=1)).timestamp())


def _between(spec: FieldSpec, first: str, excluding: str, last: str) -> InRange | None:
    """The condition for a range, or None if it is not valid.

    a..b includes both ends, and a..<b leaves out b. Either end may be missing.
    """
    low, high = _extent(spec, first), _extent(spec, last)
    if (first and not low) or (last and not high) or not (low or high):
        return None
    return InRange(spec, low[0] if low else None, high[0 if excluding else 1] if high else None)


def _extent(spec: FieldSpec, text: str) -> Extent | None:
    """The range that a filter's value covers. A date covers its whole year, month or day."""
    text = text.strip()
    if spec.type is FieldType.NUMBER:
        number = read_number(text) if _ONE_NUMBER.fullmatch(text) else None
        return None if number is None or abs(number) >= 1e300 else (number, math.nextafter(number, math.inf))
    if _PERIOD.fullmatch(text):
        return period(text)
    seconds = read_date(text)
    if seconds is None or seconds >= datetime.max.replace(tzinfo=UTC).timestamp() - 2 * _DAY:
        return None
    return seconds, seconds + (1 if ":" in text else _DAY)
