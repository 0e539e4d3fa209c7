"""The query tree, which is the same for both backends. Each backend compiles it to its own queries."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.field_specs import FieldSpec

Way = Literal["loose", "exact", "together", "near", "phrase", "name"]


class Match(NamedTuple):
    """BM25 of some text in one field. engine.index.ranking_profile.FieldWeights describes the ways.

    A search makes and hashes dozens of these, which is quicker for a tuple than for a dataclass.
    """

    field: str
    way: Way
    text: str
    weight: float = 1.0
    slop: int = 0


@dataclass(frozen=True, slots=True)
class AnyWord:
    """Pages that hold a word of the text in any field: an identifier by all its parts, Chinese by a pair."""

    text: str


@dataclass(frozen=True, slots=True)
class AnyMarked:
    """Pages that hold one of the text's tokens such as C++ or F#, in any field. All pages, if the text has none."""

    text: str


@dataclass(frozen=True, slots=True)
class Prefix:
    """Pages with an exact token that begins so."""

    field: str
    prefix: str


@dataclass(frozen=True, slots=True)
class Numbered:
    """Pages with an exact token that is this word and then a digit, as iphone15 is. The word has only letters."""

    field: str
    word: str


@dataclass(frozen=True, slots=True)
class Is:
    field: str
    values: tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Between:
    """From `low`, and up to but not including `high`."""

    field: str
    low: int | None = None
    high: int | None = None


@dataclass(frozen=True, slots=True)
class InRange:
    """Like `Between`, for a number or a date among a page's own fields."""

    field: FieldSpec
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, slots=True)
class PageScores:
    """Pages that were scored outside the index, each by its id."""

    scores: tuple[tuple[int, float], ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    """Scores the sum of the parts that match."""

    parts: tuple[Query, ...]


@dataclass(frozen=True, slots=True)
class BestOf:
    """Scores as the best of the parts that match."""

    parts: tuple[Query, ...]


@dataclass(frozen=True, slots=True)
class Where:
    """Pages that match `scored`, all of `required` and none of `refused`. With nothing to score, each scores 1."""

    required: tuple[Query, ...] = ()
    refused: tuple[Query, ...] = ()
    scored: Query | None = None

    def also(self, *required: Query) -> Where:
        return Where((*self.required, *required), self.refused, self.scored)

    def without(self, *refused: Query) -> Where:
        return Where(self.required, (*self.refused, *refused), self.scored)


@dataclass(frozen=True, slots=True)
class Boosted:
    """Multiplies the score of the pages that match a condition. No page may match two of the conditions."""

    query: Query
    factors: tuple[tuple[Query, float], ...]


@dataclass(frozen=True, slots=True)
class Order:
    """An order other than by score. Pages that lack the field come last, in either direction."""

    field: str | FieldSpec  # a number field of the registry, or one of a page's own fields
    descending: bool = True


_ByText = Match | AnyWord | AnyMarked | Prefix | Numbered
Query = _ByText | Is | Between | InRange | PageScores | AnyOf | BestOf | Where | Boosted

EMBEDDED = Is("flags", ("embedded",))
COPY = Is("flags", ("copy",))
