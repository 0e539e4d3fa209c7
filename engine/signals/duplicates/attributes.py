"""The facts that tell two things apart when their pages are nearly the same, such as the SKUs of two products."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from urllib.parse import parse_qsl, unquote, urlsplit
from zlib import crc32

from engine.crawl.query_parameters import selection
from engine.document import Document
from engine.text.substrings import present

Attributes = dict[int, frozenset[int]]  # hashed labels, each with its hashed values

_CODE = re.compile(r"[A-Z](?<!\w[A-Z])[A-Z\d-]{2,18}\d[A-Z]*\b")
# Each label with a part that it shares with others. A page is searched for those few parts first.
_CODE_LABELS = {
    **{label: label for label in ("sku", "isbn", "upc", "gtin", "mpn")},
    **{label: label[1] for label in ("货号", "貨號", "型号", "型號", "编号", "編號")},
    **{
        f"{thing} {name}": f"{thing} "
        for thing in ("item", "part", "model", "product")
        for name in ("no", "number", "code", "id")
    },
}
_LABEL_PARTS = frozenset(_CODE_LABELS.values())
_LABELLED_VALUE = re.compile(
    r"(?:^|(?<=[.,;|·] ))([^\W\d][^\d\n:：.,;|·]{0,24})[:：] ?([^\n:：.,;|·]{1,40})(?=$|[.,;|·])", re.MULTILINE
)
# Two copies of a page often differ in a date, a time or a counter, so values with digits or days are left out.
_VOLATILE = re.compile(r"\d|day\b|\bago\b")
_URL_ID = re.compile(r"(?:(?<![a-z])[a-z]++)?-?\d{4,}[a-z]*")
_COUNT = re.compile(r" \(\d+\)$", re.MULTILINE)
_TELLING_FIELDS = ("sku", "brand", "price")
_READ = 5000  # characters of the main text, and of the text around it
_LONGEST_CELL, _LONGEST_LINE = 40, 200
_MAX_ATTRIBUTES = 50


def attributes(document: Document, url: str) -> Attributes:
    found = defaultdict(set)
    for label, value in islice(_pairs(document, url), _MAX_ATTRIBUTES):
        found[crc32(label.strip(" :").lower().encode())].add(crc32(value.strip().lower().encode()))
    return {label: frozenset(values) for label, values in found.items()}


def conflict(one: Attributes, other: Attributes) -> bool:
    """Whether, for some label, each page gives a value that the other lacks."""
    return any(
        not (values <= other[label] or values >= other[label]) for label, values in one.items() if label in other
    )


def _pairs(document: Document, url: str) -> Iterator[tuple[str, str]]:
    yield from ((f"field {name}", str(document.fields[name])) for name in _TELLING_FIELDS if name in document.fields)
    main, side = document.text[:_READ], f"{document.side_text[-_READ:]}\n{document.hidden_text[:_READ]}"
    lowered = f"{main}\n{side}".lower()
    # Most pages have no such facts, so the slow patterns run only where a plain search finds a part of them.
    parts = present(lowered, _LABEL_PARTS)
    for label in (label for label, part in _CODE_LABELS.items() if part in parts and label in lowered):
        yield from (("sku", code) for code in re.findall(rf"{label}\W{{0,3}}([a-z-]*\d[a-z\d-]*)", lowered))
    path = unquote(url).lower().split("/", 3)[-1]
    yield from (("id in the url", name) for name in _URL_ID.findall(path) if name in lowered)
    yield "filters", _filters(url, lowered)
    yield from (("code", code) for code in dict.fromkeys(_CODE.findall(main)))
    with_colon = [line for line in lowered.split("\n") if (":" in line or "：" in line) and len(line) <= _LONGEST_LINE]
    # A table or a definition list has its label and its value on two lines.
    labels = set(document.emphasis)
    cells = [pair for pair in pairwise(main.split("\n")) if pair[0] in labels and len(pair[1]) <= _LONGEST_CELL]
    inline = _LABELLED_VALUE.findall("\n".join(with_colon))
    yield from (pair for pair in cells + inline if not _VOLATILE.search(pair[1]))


def _filters(url: str, text: str) -> str:
    """The filters that a listing's URL sets, such as `colour=red` or `facet=colour:red`.

    A parameter is a filter if the page shows its value as a label, perhaps with a count.
    """
    if "?" not in url:
        return ""
    values = (value.lower().rpartition(":")[2] for _, value in selection(parse_qsl(urlsplit(url).query)))
    named = {value for value in values if value[:1].isalpha() and not value.startswith("print")}
    return " ".join(sorted(named.intersection(_COUNT.sub("", text).split("\n")))) if named else ""
