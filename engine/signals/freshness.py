"""Freshness, from the date that a page's content gives. It falls in steps, so that pages are seldom reindexed."""

from collections.abc import Iterator
from typing import ClassVar

from engine.options import DAY
from engine.signals.protocol import Evidence, Factor, Signal, Weight, Weights

YEAR = 365 * DAY
_STEPS = ((30 * DAY, 1.0), (YEAR / 2, 0.8), (YEAR, 0.6), (2 * YEAR, 0.35), (4 * YEAR, 0.15))  # age and share


class Freshness(Signal):
    weights: ClassVar = {"freshness": Weight(0.05, "what a page dated this month gains; it fades over four years")}

    def factors(self, evidence: Evidence, weights: Weights) -> Iterator[Factor]:
        if (modified := evidence.document.modified) is None:
            return
        if modified > evidence.now + DAY:
            # A date in the future earns nothing until it comes.
            yield Factor("freshness", 1, expires=modified)
        elif step := next((step for step in _STEPS if evidence.now < modified + step[0]), None):
            age, share = step
            yield Factor("freshness", 1 + share * weights["freshness"], expires=modified + age)
