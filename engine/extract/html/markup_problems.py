"""Faults of markup, for the site's report."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from engine.document import Resource
from engine.extract.html.parsing import VOID_TAGS
from engine.extract.html.tree import Tree
from engine.extract.strings import decode, squeeze, word_set

_MAX_PER_KIND = 10
_TOKEN = re.compile(
    r"""<!--.*?(?:-->|\Z)
    | <(?P<raw>script|style|textarea|title|xmp)\b.*?(?:</(?P=raw)\s*>|(?P<endless>\Z))
    | <(?P<end>/?)(?P<tag>[a-z][^\s/<>]*+)(?P<rest>(?:=\s*"[^"]*+"|=\s*'[^']*+'|[^<>])*+)>?
    | (?P<bare></)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_CLOSES_ITSELF = re.compile(r"""(?<![^\s"'])/$""")  # a slash that ends an unquoted value is part of it
_END_OPTIONAL = word_set("body caption colgroup dd dt head html li optgroup option p rp rt tbody td tfoot th thead tr")


def tree_problems(tree: Tree) -> list[str]:
    """The faults that are cheap to find in a parsed page: a missing title, and ids that are used twice."""
    uses = Counter([node.id for node in tree.having("id")])
    repeated = [name for name, count in uses.items() if name and count > 1][:_MAX_PER_KIND]
    missing = [] if tree.title else ["missing title"]
    return missing + [f"duplicate id: {squeeze(name)[:100]}" for name in repeated]


def parse_errors(resource: Resource) -> list[str]:
    """Tags that a browser has to repair. This takes a pass of its own, so a report runs it and a crawl does not."""
    _, markup = decode(resource)
    errors = sorted(islice(_unbalanced(markup), _MAX_PER_KIND))
    return [f"parse error: line {markup.count(chr(10), 0, at) + 1}: {squeeze(error)[:100]}" for at, error in errors]


def _unbalanced(markup: str) -> Iterator[tuple[int, str]]:
    opened: list[tuple[str, int]] = []
    for token in _TOKEN.finditer(markup):
        tag = (token["tag"] or "").lower()
        if not tag:
            if token["bare"]:
                yield token.start(), "</ starts no end tag"
            elif token["endless"] is not None:
                yield token.start(), f"<{token['raw'].lower()}> is never closed"
        elif tag in VOID_TAGS:
            continue
        elif not token["end"]:
            if not _CLOSES_ITSELF.search(token["rest"]):
                opened.append((tag, token.start()))
        elif any(name == tag for name, _ in reversed(opened)):
            while (last := opened.pop())[0] != tag:
                yield from _never_closed([last])
        elif tag not in ("html", "head", "body", "tbody"):
            yield token.start(), f"</{tag}> closes nothing"
    yield from _never_closed(opened)


def _never_closed(opened: list[tuple[str, int]]) -> Iterator[tuple[int, str]]:
    return ((at, f"<{tag}> is never closed") for tag, at in opened if tag not in _END_OPTIONAL)
