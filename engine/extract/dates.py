"""Parses the dates that pages, feeds and files give."""

import re
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_LOOSE = re.compile(r"(\d{4})\s*(?:[-/.年]\s*(\d\d?)\s*(?:[-/.月]\s*(\d\d?))?)?(?!\d)")
# Programs write the first day of 1970 or 1980 when they have no date.
_EARLIEST = datetime(1980, 1, 3, tzinfo=UTC).timestamp()
_CLOCK_SKEW = 2 * 24 * 3600


def parse_date(written: str | None) -> float | None:
    """Seconds since the epoch, or None for what is no date, a placeholder, or in the future."""
    seconds = parse_time(written)
    return seconds if seconds and _EARLIEST < seconds < time.time() + _CLOCK_SKEW else None


def parse_time(written: str | None) -> float | None:
    """Seconds since the epoch of any date, past or future, or None for what is no date."""
    for parse in (datetime.fromisoformat, _loose, parsedate_to_datetime, _day_first):
        try:
            moment = parse((written or "").strip())
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            continue
    return None


def _day_first(written: str) -> datetime:
    """A date without a time, such as "25 Jun 2030" or "25-Jun-2030"."""
    return parsedate_to_datetime(f"{written} 00:00:00 GMT")


def _loose(written: str) -> datetime:
    if not (match := _LOOSE.match(written)):
        raise ValueError(written)
    year, month, day = (int(part or 1) for part in match.groups())
    return datetime(year, month, day)
