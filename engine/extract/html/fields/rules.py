"""Applies the operator's rules to a page: a CSS selector, a meta tag's name, a path in JSON-LD, or a URL pattern."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from selectolax.lexbor import LexborNode as Node
from selectolax.lexbor import SelectolaxError

from engine.errors import BadInput
from engine.extract.html.fields.microdata import element_value
from engine.extract.html.json_ld import LinkedData, as_text, objects, types_of
from engine.extract.html.metadata import Metadata
from engine.extract.html.tree import Tree, attribute
from engine.extract.strings import squeeze
from engine.field_specs import MOST_VALUES, FieldRule, RuleSource

_LONGEST_VALUE = 10_000  # characters
# The two endings that Scrapy adds to CSS.
_ENDING = re.compile(r"::(?:text|attr\(\s*([^)\s]+)\s*\))\s*$")
_PATH_STEP = re.compile(r"([^.\[\]]+)(?:\[(?:\*?|(\d+)|([^=\]]+)=([^\]]*))\])?(?:\.|$)")
_WILDCARD = re.compile(r"\*|\{[^\W\d]\w*\}")
_REGEX_SIGNS = re.compile(r"[\\()\[\]|+]|\.\*")


class RulePage:
    """A page that rules read. Its markup is fetched and parsed only if a rule needs it."""

    def __init__(self, url: str, read_markup: Callable[[], str]) -> None:
        self._url, self._read_markup = url, read_markup

    def values(self, rule: FieldRule) -> list[str]:
        """The values that a rule finds on the page. Raises BadInput if its expression is malformed."""
        found: Iterable[str]
        match rule.source:
            case RuleSource.CSS:
                found = _selected(self._tree.root, rule.expression)
            case RuleSource.META:
                found = self._metadata.meta.get(rule.expression.strip().lower(), [])
            case RuleSource.JSONLD:
                found = _at_path(self._metadata.linked_data, rule.expression)
            case RuleSource.URL:
                found = _url_part(self._url, rule.expression)
        return list(dict.fromkeys(filter(None, (squeeze(value[:_LONGEST_VALUE]) for value in found))))[:MOST_VALUES]

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self._read_markup())

    @cached_property
    def _metadata(self) -> Metadata:
        return Metadata(self._tree, None)


def check(rule: FieldRule) -> None:
    """Raise BadInput if the rule's expression is malformed."""
    if not rule.expression.strip() or not rule.expression.isprintable():
        raise BadInput(f"The {rule.source} rule of {rule.name} should be one line of text.")
    RulePage("", str).values(rule)


def _selected(root: Node, expression: str) -> list[str]:
    ending = _ENDING.search(expression)
    try:
        nodes = root.css(_ENDING.sub("", expression))[:MOST_VALUES]
    except SelectolaxError:
        raise BadInput(f"Bad CSS selector {expression!r}.") from None
    if not ending:
        return list(map(element_value, nodes))
    return [attribute(node, ending[1]) if ending[1] else node.text() for node in nodes]


def _at_path(data: LinkedData, expression: str) -> list[str]:
    """The values at a JSON-LD path such as offers.price, as text.

    Each key applies to every entry of a list, unless [0] or [KEY=VALUE] picks some.
    """
    path = expression.strip().removeprefix("$").removeprefix(".").removeprefix("@graph.")
    if _PATH_STEP.sub("", path) or not path:
        raise BadInput(f"Bad JSON-LD path {expression!r}. Write keys with dots between them, as in offers.price.")
    steps = _PATH_STEP.findall(path)
    values: list[Any] = data.things
    if len(steps) > 1 and (typed := [thing for thing in data.things if steps[0][0] in types_of(thing)]):
        values, steps = typed, steps[1:]
    for key, position, test_key, wanted in steps:
        lists = [data.values(thing, key) for thing in objects(values)]
        values = [value for one in lists for value in (one[int(position) :][:1] if position else one)]
        if test_key:
            wanted = wanted.strip("'\" ").casefold()
            values = [one for one in objects(values) if wanted in map(str.casefold, data.texts(one, test_key.strip()))]
    return [as_text(value, ("name", "value")) for value in values]


def _url_part(url: str, expression: str) -> list[str]:
    """What the first * stands for in a pattern such as /shop/*/, or the first group of a regular expression."""
    is_pattern = _WILDCARD.search(expression) and not _REGEX_SIGNS.search(expression)
    source = "([^/?&#]+)".join(map(re.escape, _WILDCARD.split(expression))) if is_pattern else expression
    try:
        pattern = re.compile(source.removeprefix("\\^") if is_pattern else source)
    except re.error as error:
        raise BadInput(f"Bad URL pattern {expression!r}: {error}.") from None
    # The path is tried first, so that /*/ means its first folder and not the host.
    path = "/" + "".join(url.split("/", 3)[3:])
    match = pattern.search(unquote(path)) or (pattern.search(unquote(url)) if expression[0] != "/" else None)
    return [match[1 if pattern.groups else 0] or ""] if match else []
