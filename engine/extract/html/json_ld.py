"""A page's JSON-LD, as a list of things. A thing is an object of schema.org, such as a product or an article."""

import json
import re
from collections.abc import Iterable, Iterator
from html import unescape
from typing import Any

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.tree import attribute
from engine.extract.strings import squeeze

Thing = dict[str, Any]

_WRAPPING = re.compile(r"^\s*(?://|/\*)?\s*(?:<!--|<!\[CDATA\[)(?:\s*\*/)?|(?://|/\*)?\s*(?:-->|\]\]>|;)(?:\s*\*/)?$")
_DEEPEST_LIST = 4


class LinkedData:
    def __init__(self, roots: Iterable[Any]) -> None:
        """Collect the things in the roots, and index them by id. Each root is a thing, or a list of them."""
        tops = [top for root in roots for top in objects(root)]
        listed = [thing for top in tops for thing in (top, *objects(top.get("@graph")))]
        # A thing may be referred to by its id alone, so the fullest object with an id stands for it.
        self._by_id = {one["@id"]: one for one in sorted(listed, key=len) if isinstance(one.get("@id"), str)}
        self.things = [one for thing in listed for one in (thing, *self.objects(thing, "mainEntity"))]

    @classmethod
    def from_scripts(cls, scripts: Iterable[Node]) -> "LinkedData":
        return cls(_parsed(node.text()) for node in scripts if "ld+json" in attribute(node, "type").lower())

    def values(self, thing: Thing, key: str) -> list[Any]:
        """All that a thing has under a key, with references replaced by the things that they name."""
        return [self._resolved(value) for value in _flattened(thing.get(key))]

    def objects(self, thing: Thing, key: str) -> list[Thing]:
        return objects(self.values(thing, key))

    def texts(self, thing: Thing, key: str, inner: tuple[str, ...] = ("name",)) -> list[str]:
        """The values under a key as text. A value that is a thing is given by the first of its `inner` keys."""
        return list(filter(None, (as_text(value, inner) for value in self.values(thing, key))))

    def _resolved(self, value: Any) -> Any:
        is_reference = isinstance(value, dict) and isinstance(value.get("@id"), str)
        return self._by_id.get(value["@id"], {}) | value if is_reference else value


def objects(value: Any) -> list[Thing]:
    return [item for item in _flattened(value) if isinstance(item, dict)]


def types_of(thing: Thing) -> list[str]:
    """The schema.org types of an object without their URL prefix, such as "Product"."""
    return [last_name(name) for name in _flattened(thing.get("@type")) if isinstance(name, str)]


def last_name(term: str) -> str:
    """The name that ends a term such as https://schema.org/InStock."""
    return re.split("[/:#]", term.rstrip("/"))[-1]


def as_text(value: Any, inner: tuple[str, ...] = ("name",)) -> str:
    if isinstance(value, dict):
        parts = (part for key in (*inner, "@value") for part in _flattened(value.get(key)))
        value = next((part.get("@value") if isinstance(part, dict) else part for part in parts), None)
    if isinstance(value, str):
        return squeeze(unescape(value))
    return json.dumps(value) if isinstance(value, int | float) else ""


def _flattened(value: Any, depth: int = 0) -> Iterator[Any]:
    if not isinstance(value, list):
        yield from () if value is None else (value,)
    elif depth < _DEEPEST_LIST:
        for item in value:
            yield from _flattened(item, depth + 1)


def _parsed(script: str) -> Any:
    script = script.strip()
    try:
        return json.loads(script if script.endswith("}") else _WRAPPING.sub("", script), strict=False)
    except (ValueError, RecursionError):
        return None
