"""What a ranking signal is. To add one, subclass `Signal` and list an instance in `registry.SIGNALS`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from engine.document import Document
from engine.model import Page, Site
from engine.signals.templates.page_text import PageText
from engine.store.database import Connection, Store
from engine.store.signals.editions import Edition
from engine.store.signals.page_signals import PageSignals

Weights = Mapping[str, float]


class Weight(NamedTuple):
    """A number that the operator may set in the table [ranking.prior] of orbweave.toml. 0 switches it off."""

    default: float
    description: str
    maximum: float = 0.9999
    spam: bool = False  # its factor marks a page as spam


class Factor(NamedTuple):
    """A multiplier of one page's score."""

    name: str  # the name of its weight
    value: float
    note: str = ""  # why the page is demoted, for `why` and `--explain`
    expires: float | None = None  # when the value changes with no change to the page


@dataclass(frozen=True, slots=True)
class Evidence:
    """What a signal may judge one page by."""

    page: Page
    site: Site
    document: Document
    text: PageText
    stored: PageSignals
    inlinks: int
    now: float
    db: Connection
    edition: Edition | None = None


class Signal:
    """The base class of ranking signals, which give each page factors that multiply its score.

    Most signals need only `weights` and `factors`. The other two methods store what takes many pages to compute.

    A sync calls `measure` on all signals, then `update` on all, and then `factors` for each page that it indexes. It
    may be killed at any point and run again, so `measure` and `update` must be safe to repeat.
    """

    weights: ClassVar[Mapping[str, Weight]]

    def measure(self, store: Store, page_ids: Sequence[int]) -> None:
        """Store values for these pages, whose content has changed or which have left the results."""

    def update(self, store: Store, now: float, *, everything: bool) -> None:
        """Refresh values that depend on many pages, and add the pages whose values changed to the index queue."""

    def factors(self, evidence: Evidence, weights: Weights) -> Iterable[Factor]:
        raise NotImplementedError
