"""The named values that a page has besides its text, such as a price: their types, and the rules that read them."""

import re
import unicodedata
from dataclasses import dataclass
from enum import StrEnum

# There are two separate limits, so that fields found on pages can't use up the room for the operator's fields.
MOST_DECLARED_FIELDS = 50
MOST_FOUND_FIELDS = 50
MOST_VALUES = 50  # of one field on one page
LONGEST_KEYWORD = 200  # characters

# These mean something else in a query or as a facet.
RESERVED_NAMES = ("site", "folder", "lang", "language", "filetype", "intitle", "before", "after")

_NAME = re.compile(r"[^\W\d_]\w{0,39}")


class FieldType(StrEnum):
    KEYWORD = "keyword"  # whole values, which are searched, filtered and counted
    TEXT = "text"  # only searched
    NUMBER = "number"
    DATE = "date"
    URL = "url"  # only shown


class FieldOrigin(StrEnum):
    BUILT_IN = "built in"
    DECLARED = "declared"  # by the operator
    FOUND = "found"  # in a page's markup or a spider's item, with the type of the first value that was met


class RuleSource(StrEnum):
    CSS = "css"
    META = "meta"
    JSONLD = "jsonld"
    URL = "url"


@dataclass(frozen=True, slots=True)
class FieldSpec:
    """A field's name and type. One name has the same type on all sites."""

    name: str
    type: FieldType
    slot: int  # which of the embedded index's number columns is this field's, since tantivy's schema is fixed
    origin: FieldOrigin = FieldOrigin.BUILT_IN

    @property
    def is_ordered(self) -> bool:
        """Whether pages are sorted by it, and filtered by ranges of it."""
        return self.type in (FieldType.NUMBER, FieldType.DATE)

    @property
    def is_filterable(self) -> bool:
        return self.is_ordered or self.type is FieldType.KEYWORD


@dataclass(frozen=True, slots=True)
class FieldRule:
    """Where a declared field's value stands on a page."""

    name: str
    source: RuleSource
    expression: str
    site_id: int | None = None  # None is every site that has no rule of its own


_BUILT_IN_TYPES = {
    "brand": FieldType.KEYWORD,
    "sku": FieldType.KEYWORD,
    "price": FieldType.NUMBER,
    "currency": FieldType.KEYWORD,
    "availability": FieldType.KEYWORD,
    "rating": FieldType.NUMBER,
    "author": FieldType.KEYWORD,
    "published": FieldType.DATE,
    "tags": FieldType.KEYWORD,
    "image": FieldType.URL,
    "breadcrumb": FieldType.KEYWORD,
    "version": FieldType.KEYWORD,
}
BUILT_IN_FIELDS = {name: FieldSpec(name, type_, slot) for slot, (name, type_) in enumerate(_BUILT_IN_TYPES.items())}
# The store keeps these slots, so the first twenty stay free for the built-in fields.
OWN_SLOTS = range(20, 20 + MOST_DECLARED_FIELDS + MOST_FOUND_FIELDS)


def field_name(key: str) -> str | None:
    """The name that a key such as "Screen size" has in queries. None if it can't be a field's name."""
    name = re.sub(r"[\s-]+", "_", key.strip()).lower()
    return name if _NAME.fullmatch(name) and name not in RESERVED_NAMES else None


def keyword_key(value: str) -> str:
    """A keyword in the form that is compared: letter case, character width and spacing are ignored."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())
