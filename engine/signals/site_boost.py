"""The site option `boost`, which raises or lowers the pages whose URLs match a pattern."""

from collections.abc import Iterator
from math import prod
from typing import ClassVar

from engine.crawl.scope import matches
from engine.signals.protocol import Evidence, Factor, Signal, Weight, Weights

_LARGEST = 1000.0  # as for a site's weight


class SiteBoost(Signal):
    weights: ClassVar = {"site_boost": Weight(1.0, "the exponent of the factors in a site's option `boost`", maximum=1)}

    def factors(self, evidence: Evidence, weights: Weights) -> Iterator[Factor]:
        boosts = evidence.site.options.boost_factors
        if matching := {pattern: factor for pattern, factor in boosts.items() if matches(pattern, evidence.page.url)}:
            value = min(prod(matching.values()), _LARGEST) ** weights["site_boost"]
            note = f"The site's option boost lowers it, by {', '.join(matching)}." if value < 1 else ""
            yield Factor("site_boost", value, note)
