"""The page prior: the weights of all that ranks a page whatever the query."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Exponent = Annotated[float, Field(ge=0, le=2)]
Share = Annotated[float, Field(ge=0, le=0.99)]


class PriorWeights(BaseModel):
    """The table [ranking.prior] of orbweave.toml. A weight of 0 switches its signal off."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    length: Exponent = Field(0.1, description="exponent of the text's length, which offsets BM25's bias to short pages")
    inlinks: Exponent = Field(0.04, description="exponent of the number of pages that link to the page")
    authority: Exponent = Field(0.02, description="exponent of the page's PageRank")
    freshness: Share = Field(0.05, description="what a page dated today gains; it halves with each year")
    clicks: Share = Field(0.25, description="the most that clicks add, or that quick returns take away")
    stuffing: Share = Field(0.9, description="what a page loses for repeating keywords in its text")
    stuffed_keywords: Share = Field(0.6, description="what a page loses for stuffed meta keywords")
    hidden_text: Share = Field(0.8, description="what a page loses for keywords that no reader can see")
    link_farm: Share = Field(0.8, description="what the pages of a link farm and their target lose")
    thin: Share = Field(0.1, description="what a page loses for having next to no text")
