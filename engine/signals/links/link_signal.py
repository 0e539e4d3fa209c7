"""The signal from the link graph: incoming links, PageRank and link farms."""

import math
from collections.abc import Iterator
from typing import ClassVar

from engine.signals.links.site_ranking import rank_own_sites
from engine.signals.protocol import Evidence, Factor, Signal, Weight, Weights
from engine.store.database import SiteIds, Store


class LinkSignal(Signal):
    weights: ClassVar = {
        "inlinks": Weight(0.07, "exponent of the number of pages that link to the page", maximum=2),
        "authority": Weight(0.02, "exponent of the page's PageRank", maximum=2),
        "link_farm": Weight(0.9, "what the pages of a link farm and their target lose", spam=True),
    }

    def update(self, store: Store, site_ids: SiteIds, now: float, *, everything: bool) -> None:
        rank_own_sites(store, site_ids, now, everything=everything)

    def factors(self, evidence: Evidence, weights: Weights) -> Iterator[Factor]:
        yield Factor("inlinks", 2 ** (inlink_level(evidence.inlinks) * weights["inlinks"]))
        yield Factor("authority", 2 ** ((evidence.stored.authority or 0) * weights["authority"]))
        if evidence.stored.farm:
            note = "Link farm: many short pages link to one page of another site, and to little else."
            yield Factor("link_farm", 1 - weights["link_farm"], note)


def inlink_level(inlinks: int) -> float:
    """log2 of the count, rounded to a half, so that one more link seldom means indexing the page again."""
    return round(math.log2(1 + inlinks) * 2) / 2
