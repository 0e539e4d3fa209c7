"""The fields that hits are sorted by. Ties are broken by URL, so that the order of indexing doesn't matter."""

import struct
from math import prod

from xxhash import xxh32_intdigest

from engine.index.document import IndexDocument
from engine.index.fields.kinds import NumberField
from engine.urls import without_scheme

BOOST_FIELDS = BOOST, QUESTION_BOOST = "boost", "question_boost"
TIE_BREAK = 1e-4  # the most that it adds to a score, as a share
TIE_BREAK_FIELD = "tie_break"  # orders the pages that have the same price, or the same value of another field

_SMALLEST_BOOST = 1e-9  # the pages of a site that weighs 0 come last, and still in order


def prior_factors(page: IndexDocument, boost_field: str) -> dict[str, float]:
    """The factors of a page's prior.

    For questions `length` is left out, as a long page matches many words by chance.
    """
    return {name: factor for name, factor in page.factors.items() if boost_field == BOOST or name != "length"}


def boost(page: IndexDocument, boost_field: str) -> float:
    """What multiplies the page's text match: site weight × page prior."""
    weight = max(page.site_weight * prod(prior_factors(page, boost_field).values()), _SMALLEST_BOOST)
    return weight * (1 + TIE_BREAK * _tie_break(page) / 2**24)


def _tie_break(page: IndexDocument) -> int:
    """A 24-bit number that breaks ties.

    The path counts before the host, so a site ranks the same on any host and port.
    """
    host, _, path = without_scheme(page.url).partition("/")
    return xxh32_intdigest(path.encode()) >> 16 << 8 | xxh32_intdigest(host.encode()) >> 24


def _by_date(page: IndexDocument) -> int:
    return min(max(int(page.modified or 0), 0), 2**36) << 24 | _tie_break(page)


def _by_popularity(page: IndexDocument) -> int:
    return int.from_bytes(struct.pack(">f", max(page.popularity, 0.0))) << 24 | _tie_break(page)


def by_number(page: IndexDocument, number: float) -> int:
    """An integer that sorts as the number does, to ten significant digits, and then by `tie_break`."""
    [bits] = struct.unpack(">q", struct.pack(">d", number))
    ascending = bits if bits >= 0 else bits ^ (2**63 - 1)
    return ascending >> 16 << 16 | _tie_break(page) >> 8


FIELDS = (
    NumberField(TIE_BREAK_FIELD, lambda page: _tie_break(page) >> 8),
    NumberField("date_order", _by_date, sort="date"),
    NumberField("popularity_order", _by_popularity, sort="popular"),
)
