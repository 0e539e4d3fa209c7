"""The page prior: the weights of all that ranks a page whatever the query."""

import math
from collections.abc import Iterable
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

# Bytes of text. Length earns nothing more past the longest, and costs nothing more below the shortest.
SHORTEST, TYPICAL, LONGEST = 100, 3000, 300_000

SPAM = frozenset({"stuffing", "stuffed_keywords", "hidden_text", "link_farm"})

Exponent = Annotated[float, Field(ge=0, le=2)]
Share = Annotated[float, Field(ge=0, le=0.9999)]


class PriorWeights(BaseModel):
    """The table [ranking.prior] of orbweave.toml. A weight of 0 switches its signal off."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    length: Exponent = Field(
        default=0.1, description="exponent of the text's length, which offsets BM25's bias to short pages"
    )
    inlinks: Exponent = Field(default=0.07, description="exponent of the number of pages that link to the page")
    authority: Exponent = Field(default=0.02, description="exponent of the page's PageRank")
    freshness: Share = Field(default=0.05, description="what a page dated this month gains; it fades over four years")
    clicks: Share = Field(default=0.25, description="the most that clicks add, or that quick returns take away")
    stuffing: Share = Field(default=0.9, description="what a page loses for repeating keywords in its text")
    stuffed_keywords: Share = Field(default=0.8, description="what a page loses for stuffed meta keywords")
    hidden_text: Share = Field(default=0.9, description="what a page loses for keywords that no reader can see")
    # A farm makes its words so common that they earn an honest text next to nothing, so it must lose nearly all.
    link_farm: Share = Field(default=0.9999, description="what the pages of a link farm and their target lose")
    near_duplicate: Share = Field(default=0.3, description="what a copy loses, so that its original stands for both")
    thin: Share = Field(default=0.1, description="what a page loses for having next to no text")


def factors(
    weights: PriorWeights,
    *,
    size: int,
    inlinks: int,
    authority: float,
    fresh: float,
    approval: float,
    faults: Iterable[str],
) -> dict[str, float]:
    """The multipliers of one page, without those that are 1. `size` is its text in bytes; `faults` name weights."""
    found = {
        "length": (min(max(size, SHORTEST), LONGEST) / TYPICAL) ** weights.length,
        "inlinks": coarse(1 + inlinks) ** weights.inlinks,
        "authority": 2 ** (authority * weights.authority),
        "freshness": 1 + fresh * weights.freshness,
        "clicks": 1 + approval * weights.clicks,
        **{fault: 1 - getattr(weights, fault) for fault in faults},
    }
    return {name: rounded for name, factor in found.items() if (rounded := round(factor, 4)) != 1}


def popularity(votes: float, inlinks: int) -> float:
    """Searchers' votes come first. Links, which add less than the smallest vote, order the pages that have none."""
    return round(votes + math.log2(coarse(1 + inlinks)) / 200, 4)


def coarse(count: int) -> float:
    """Round to half a doubling, so that one more link seldom means writing the page again."""
    return float(2 ** (round(math.log2(count) * 2) / 2))
