"""Schedules the next visit of a page, from how often it changes and how much it matters.

A page changes at some rate r. Visited every t seconds, it is fresh for (1 - e^-rt) / rt of the time. Visits are
best spent where one more buys the most freshness, which gives every page the same marginal gain:

    (1 - (1 + rt) e^-rt) / r = PRICE / importance

A page that changes too fast to ever earn that price is visited at a steady, modest pace in place of being chased.
"""

import math

from engine.model import Page, Role
from engine.options import DAY, HOUR, SiteOptions

PRICE = 12 * HOUR  # a visit to an ordinary page is worth it if it keeps the page up to date this much longer
LONGEST_BACKOFF = 10 * DAY
MEMORY = 0.95  # each new visit multiplies the weight of the earlier ones by this
_FIRST_GUESS = 6 * DAY  # the time between two changes of a page that has no history yet


def importance(page: Page, weight: float, authority: float) -> float:
    """How much it matters that a page is up to date: 1 for an ordinary deep page.

    `authority` is 1 for a page of average PageRank.
    """
    if page.role is Role.EMBED:
        return 0.1
    return (1 + 23 / (1 + page.depth) ** 4) * math.sqrt(max(weight, 0.01)) * min(max(authority, 0.25), 100) ** 0.25


def change_rate(page: Page) -> float:
    """The estimated changes per second. The logarithm corrects for several changes between two visits."""
    changes = 0.0
    if page.changes:
        changes = -page.checks * math.log((page.checks - page.changes + 0.5) / (page.checks + 0.5))
    return (changes + 0.5) / (page.watched + _FIRST_GUESS / 2)


def next_visit(page: Page, options: SiteOptions, now: float, authority: float = 1.0) -> float:
    if page.failing_since is not None:
        return now + backoff(now - page.failing_since, options)
    price = PRICE / importance(page, options.weight, authority)
    rate = change_rate(page)
    interval = _best_interval(rate, price)
    if page.changes < 0.5:
        interval = max(interval, page.watched / 2 * price / PRICE)
    if page.role is Role.SITEMAP and page.body_hash is not None:
        interval = min(interval, DAY)  # its dates tell which other pages have changed
    return now + min(max(interval, options.min_interval), options.max_interval)


def backoff(failing_for: float, options: SiteOptions) -> float:
    """The wait before a failing page is tried again. It is as long as the page has failed, so it doubles each time."""
    return min(max(failing_for, options.min_interval), options.max_interval, LONGEST_BACKOFF)


def _best_interval(rate: float, price: float) -> float:
    gain = rate * price
    if gain >= 0.95:
        return 5 * price
    # Newton's method on x - ln(1 + x) = -ln(1 - gain), where x = rt.
    target = -math.log1p(-gain)
    x = math.sqrt(2 * target) + target
    for _ in range(3):
        x -= (x - math.log1p(x) - target) * (1 + x) / x
    return x / rate
