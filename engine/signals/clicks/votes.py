"""Turns clicks into votes: searchers vote for a page by staying on it, and against it by coming straight back."""

import math
from collections.abc import Iterable

from engine.options import DAY

HALF_LIFE = 30 * DAY
HALFWAY_VOTES = 5  # this many votes earn half of the most that clicks can


def net_votes(clicks: Iterable[tuple[str, int, bool, float]], now: float) -> float:
    """The net votes of a page's clicks: client, position, quick return and time of each, oldest first.

    A client has one vote, its latest. The strongest vote is set aside, so that one client alone moves nothing.
    """
    latest = {client: _vote(position, quick_return, now - at) for client, position, quick_return, at in clicks}
    net = math.fsum(sorted(latest.values(), key=lambda vote: (abs(vote), vote))[:-1])
    if abs(net) < 0.25:
        return 0.0
    # Coarse steps keep a popular page from being rewritten at every click.
    return math.copysign(round(2 ** (round(math.log2(abs(net)) * 3) / 3), 2), net)


def _vote(position: int, quick_return: bool, age: float) -> float:
    # The first hit is clicked because it is first, so a click further down says more.
    strength = -1.0 if quick_return else min(math.sqrt(max(position, 1)), 3) / 2
    return strength * 0.5 ** (max(age, 0) // DAY * DAY / HALF_LIFE)


def approval(votes: float) -> float:
    """Net votes on a scale from -1 to 1."""
    return votes / (abs(votes) + HALFWAY_VOTES)
