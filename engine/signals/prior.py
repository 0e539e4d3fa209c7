"""The page prior: the product of the factors that all signals give a page."""

from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, Field, create_model

from engine.signals.protocol import Evidence, Weights
from engine.signals.registry import SIGNALS

_WEIGHTS = {name: weight for signal in SIGNALS for name, weight in signal.weights.items()}
_FIELDS: dict[str, Any] = {
    name: (float, Field(weight.default, ge=0, le=weight.maximum, description=weight.description))
    for name, weight in _WEIGHTS.items()
}
_CONFIG = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

SPAM = frozenset(name for name, weight in _WEIGHTS.items() if weight.spam)


class PriorWeights(create_model("SignalWeights", __config__=_CONFIG, **_FIELDS)):  # type: ignore[misc]
    """The table [ranking.prior] of orbweave.toml. It has a key for each weight that a signal declares."""


@dataclass(frozen=True, slots=True)
class Prior:
    factors: dict[str, float]  # by name, without those that are 1
    notes: list[str]  # why the page is demoted
    expires: float | None  # when to compute it again, even if the page has not changed


def prior_of(evidence: Evidence, weights: Weights) -> Prior:
    """Collect the factors that all signals give a page.

    Of several spam factors only the strongest counts, so that a page wrongly taken for spam can still be found.
    """
    factors = [factor for signal in SIGNALS for factor in signal.factors(evidence, weights) if weights[factor.name]]
    values = {factor.name: value for factor in factors if (value := round(factor.value, 4)) != 1}
    for name in sorted(SPAM.intersection(values), key=lambda name: (values[name], name))[1:]:
        del values[name]
    expires = min((factor.expires for factor in factors if factor.expires is not None), default=None)
    return Prior(values, [factor.note for factor in factors if factor.note], expires)
