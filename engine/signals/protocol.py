"""What a ranking signal is. To add one, subclass `Signal` and list an instance in `registry.SIGNALS`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from engine.document import Document
from engine.model import Page, Site
from engine.signals.templates.page_text import PageText
from engine.store.database import Connection, SiteIds, Store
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

    Most signals need only `weights` and `factors`. The other methods store what takes many pages to compute.

    A sync calls the measurers and `store_measures`, then `update` on all signals, and then `factors` for each page
    that it indexes. It may be killed at any point and run again, so each step must be safe to repeat.
    """

    weights: ClassVar[Mapping[str, Weight]]
    # The function that computes a value from each changed `MeasuredPage`, as "module:name". It may run in a worker
    # process, so it has no side effects, and its module should be quick to import.
    measurer: ClassVar[str | None] = None

    def store_measures(self, store: Store, page_ids: Sequence[int], values: Mapping[int, Any]) -> None:
        """Store what the measurer gave for these pages. One that has no value has left the results."""

    def update(self, store: Store, site_ids: SiteIds, now: float, *, everything: bool) -> None:
        """Refresh these sites' values that depend on many pages, and queue the pages whose values changed.

        Other sites may be syncing meanwhile, so their rows are only read. Their pages go to `index_queue.hand_over`.
        """

    def outdated_sites(self, store: Store, now: float) -> Iterable[int]:
        """The sites that need `update` although none of their pages has changed."""
        return ()

    def factors(self, evidence: Evidence, weights: Weights) -> Iterable[Factor]:
        raise NotImplementedError
