"""Runs the signals' measurers on a page. A worker process imports this, so it has no heavy imports."""

from collections.abc import Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

from engine.document import Document
from engine.signals.templates.packed_page import PackedPage
from engine.signals.templates.page_text import PageText

_measurer = cache(resolve_name)


class PageIdentity(NamedTuple):
    id: int
    url: str
    key: int
    canonical_key: int | None
    text_hash: int | None
    groups: tuple[str, ...]  # of its site


class MeasuredPage(NamedTuple):
    """What a signal's measurer is given."""

    identity: PageIdentity
    document: Document
    text: PageText


def measure(measurers: Sequence[str], sent: tuple[PageIdentity, PackedPage]) -> tuple[int, list[Any]]:
    """The page's id, and what each of the named functions gives for it."""
    identity, packed = sent
    page = MeasuredPage(identity, *packed.unpack())
    return identity.id, [_measurer(name)(page) for name in measurers]
