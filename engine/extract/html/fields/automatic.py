"""The fields that a page has with no set-up, from all the kinds of markup that state them."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from engine.extract.html.fields import meta_tags, schema_org
from engine.extract.html.fields.microdata import read_microdata
from engine.extract.html.json_ld import last_name
from engine.extract.html.metadata import Metadata
from engine.extract.html.tree import Tree
from engine.extract.links import Links
from engine.extract.strings import squeeze
from engine.extract.written_values import plain_number
from engine.field_specs import BUILT_IN_FIELDS, MOST_FOUND_FIELDS, MOST_VALUES, field_name

_LONGEST_VALUE = 2000  # characters
_TAG_SEPARATOR = re.compile("[,，、;；]")
_OPEN_GRAPH_STATES = {"Instock": "InStock", "Oos": "OutOfStock", "Outofstock": "OutOfStock", "Preorder": "PreOrder"}


def read_fields(tree: Tree, metadata: Metadata, url: str, links: Links) -> dict[str, Any]:
    """Read a page's fields. For each, the first kind of markup that has it wins. Only plain numbers are converted."""
    shapes = _SHAPES | {"image": lambda values: next(filter(None, map(links.resolve, values)), None)}
    fields: dict[str, Any] = {}
    for key, written in _stated(tree, metadata, url):
        if not written or not (name := field_name(key)) or name in fields:
            continue
        values = list(filter(None, (squeeze(value)[:_LONGEST_VALUE] for value in written[:MOST_VALUES])))
        shape = shapes.get(name, one_or_many if name in BUILT_IN_FIELDS else _number_or_text)
        if values and (value := shape(values)) not in (None, []):
            fields[name] = value
        if len(fields) >= len(BUILT_IN_FIELDS) + MOST_FOUND_FIELDS:
            break
    return fields


def one_or_many(values: list[str]) -> str | list[str]:
    distinct = list(dict.fromkeys(values))
    return distinct[0] if len(distinct) == 1 else distinct


def _stated(tree: Tree, metadata: Metadata, url: str) -> Iterator[tuple[str, list[str]]]:
    if "data-pagefind-" in tree.source:
        yield from meta_tags.pagefind_attributes(tree.root)
    yield from meta_tags.docsearch_tags(metadata.meta)
    yield from schema_org.describe(metadata.linked_data, url, tree.title)
    if tree.having("itemscope"):
        yield from schema_org.describe(read_microdata(tree.root), url, tree.title)
    yield from meta_tags.usual_tags(metadata.meta)


def _first_number(values: list[str]) -> float | str:
    number = plain_number(values[0])
    return values[0] if number is None else number


def _number_or_text(values: list[str]) -> Any:
    """The values as a number if they are one plain number, and else as text.

    Only a value that would be written the same way again is a number, so 007 and 3.10 stay text.
    """
    number = plain_number(values[0]) if len(set(values)) == 1 else None
    return number if number is not None and f"{number:.15g}" == values[0] else one_or_many(values)


def _tags(values: list[str]) -> list[str]:
    tags = (tag.strip() for tag in (_TAG_SEPARATOR.split(values[0]) if len(values) == 1 else values))
    return list(dict.fromkeys(filter(None, tags)))[:MOST_VALUES]


def _authors(values: list[str]) -> str | list[str]:
    """The authors' names. Open Graph may give a profile's URL as the author, and that is left out."""
    return one_or_many([value for value in values if not value.startswith(("http://", "https://"))])


def _availability(values: list[str]) -> str:
    """The availability in schema.org's spelling, so that "in stock" and "InStock" are one value."""
    state = "".join(word[:1].upper() + word[1:] for word in re.split("[ _-]", last_name(values[0])))
    return _OPEN_GRAPH_STATES.get(state, state)


_SHAPES: dict[str, Callable[[list[str]], Any]] = {
    "price": _first_number,
    "rating": _first_number,
    "currency": lambda values: values[0].upper(),
    "availability": _availability,
    "author": _authors,
    "published": lambda values: values[0],
    "tags": _tags,
    "breadcrumb": list,
}
