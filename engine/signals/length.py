"""The length of a page's main text."""

from collections.abc import Iterator
from typing import ClassVar

from engine.document import Kind
from engine.signals.protocol import Evidence, Factor, Signal, Weight, Weights

# In bytes. Length earns nothing more past the longest, and costs nothing more below the shortest.
SHORTEST, TYPICAL, LONGEST = 100, 3000, 300_000
THIN = 50


class Length(Signal):
    weights: ClassVar = {
        "length": Weight(0.1, "exponent of the text's length, which offsets BM25's bias to short pages", maximum=2),
        "thin": Weight(0.1, "what a page loses for having next to no text"),
    }

    def factors(self, evidence: Evidence, weights: Weights) -> Iterator[Factor]:
        size = len(evidence.text.body.encode())
        yield Factor("length", (min(max(size, SHORTEST), LONGEST) / TYPICAL) ** weights["length"])
        if evidence.document.kind is Kind.PAGE and len(evidence.document.text[:THIN].encode()) < THIN:
            yield Factor("thin", 1 - weights["thin"], "Thin page: it has next to no text.")
