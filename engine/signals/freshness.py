"""Freshness, from the date that a page's content gives. It falls in steps, so that pages are seldom rewritten."""

from engine.options import DAY

YEAR = 365 * DAY
_STEPS = ((30 * DAY, 1.0), (YEAR / 2, 0.8), (YEAR, 0.6), (2 * YEAR, 0.35), (4 * YEAR, 0.15))


def freshness(modified: float | None, now: float) -> tuple[float, float | None]:
    """A value from 0 to 1, and when it next changes. A date in the future earns nothing until it comes."""
    if modified is None:
        return 0.0, None
    if modified > now + DAY:
        return 0.0, modified
    return next(((value, modified + age) for age, value in _STEPS if now < modified + age), (0.0, None))
