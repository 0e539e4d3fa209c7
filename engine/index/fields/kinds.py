"""The kinds of field. Each field has a name, and a function that reads its value from a page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from engine.index.document import IndexDocument


@dataclass(frozen=True, slots=True, eq=False)
class TextField:
    """Words that a query is matched against. The index holds their loose tokens, and exact ones in NAME.exact."""

    name: str
    read: Callable[[IndexDocument], Sequence[str]]
    weights: Mapping[str, float]  # its defaults in the ranking profile, by way of matching
    question_weights: Mapping[str, float] | None = None  # the same for questions, where they differ
    many: bool = False  # it has several values, such as headings, and a query can equal one of them


@dataclass(frozen=True, slots=True)
class KeywordField:
    """Whole values, which pages are filtered and counted by."""

    name: str
    read: Callable[[IndexDocument], str | Sequence[str] | None]
    facet: bool = False  # results come with a count for each value
    counted: int = 0  # for a field that is counted and is no facet, how many of its values


@dataclass(frozen=True, slots=True)
class NumberField:
    """A whole number, which pages are filtered or sorted by."""

    name: str
    read: Callable[[IndexDocument], int | None]
    identifier: bool = False  # it is looked up by exact value, and not by range
    sort: str | None = None  # the value of `sort` that puts the pages with the highest numbers first


Field = TextField | KeywordField | NumberField
