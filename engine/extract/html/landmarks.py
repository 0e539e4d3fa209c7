"""Tells a page's main text from the menus, headers, footers, asides and notices around it.

This is a guess, and what it cuts is still searched, at a low weight.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.tree import Tree, ancestors, attribute, size

_LANDMARK_ROLES = {"nav": "navigation", "header": "banner", "footer": "contentinfo", "aside": "complementary"}
_SIDE_ROLES = frozenset((*_LANDMARK_ROLES.values(), "search", "menubar"))

# Whole class names and ids. A restaurant's "menu" and a book's "sidebar" are content, so those must also be links.
_NAMES = re.compile(
    r"""(?P<notice>
        (site|page|global|main|print)?[-_]?footer | nav[-_]?(bar|header|footer) | breadcrumbs? | skip[-_]?(links?|nav)
        | ads? | advert\w* | [\w-]*(cookies?|consent|gdpr)[-_]?(banner|bar|consent|dialog|modal|notice|popup)[\w-]*
    ) | (?P<menu>
        (site|main|top|side|left|right|global|primary)?[-_]?(nav|navigation|menu|sidebar) | pagination | pager
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_NOTICE = 1000  # characters
_LEAST_MAIN_SHARE = 0.25  # some templates put only a banner in <main>
_MAX_CANDIDATES = 300


def cut_side_text(tree: Tree, total: int) -> list[Node] | None:
    """Cut what is not main text, and return it. A page that has nothing else stays whole, and gives None.

    `total` is the `size` of the page's body.
    """
    with_roles = tree.still_kept(tree.having("role"))
    mains = tree.kept("main") + [node for node in with_roles if _role(node) == "main"]
    side: list[Node] = []
    in_side: set[int] = set()
    for node in _candidates(tree, with_roles):
        if node.mem_id not in in_side and not _holds_content(node, total):
            side.append(node)
            in_side.update([inner.mem_id for inner in node.traverse()])
    outermost = [node for node in side if node.parent and node.parent.mem_id not in in_side]
    remaining = total - sum(map(size, outermost))
    if total and remaining <= 0:
        return None
    cut = tree.cut(outermost)
    mains = list({node.mem_id: node for node in mains[:_MAX_CANDIDATES]}.values())
    if mains and _size_around(tree, mains) <= remaining * (1 - _LEAST_MAIN_SHARE):
        cut += tree.cut_around(mains + tree.kept("h1", "article"))
    return cut


def _size_around(tree: Tree, nodes: list[Node]) -> int:
    return sum(size(node) for node in tree.around(nodes) if not node.is_comment_node)


def _candidates(tree: Tree, with_roles: list[Node]) -> Iterator[Node]:
    by_role = [node for node in with_roles if _role(node) in _SIDE_ROLES]
    for node in tree.kept(*_LANDMARK_ROLES)[:_MAX_CANDIDATES] + by_role[:_MAX_CANDIDATES]:
        # Within an article, a header, footer or aside is its byline, its notes or a tip.
        if node.tag == "nav" or _role(node) == "navigation" or not _in_content(node):
            yield node
    for node, meaning in _named(tree)[:_MAX_CANDIDATES]:
        if _is_mostly_links(node) if meaning == "menu" else size(node) < _LONGEST_NOTICE:
            yield node


def _named(tree: Tree) -> list[tuple[Node, str]]:
    """The blocks whose class or id says "notice" or "menu", each with that meaning."""
    return [
        (node, meaning)
        for node in tree.kept("div", "ul", "ol", "table", "section", "aside", "ins", "dialog")
        if (names := node.attributes)
        and (meaning := _meaning(names.get("class")) or ("id" in names and _meaning(names["id"])))
    ]


@lru_cache(maxsize=4096)
def _meaning(names: str | None) -> str | None:
    return next((match.lastgroup for match in map(_NAMES.fullmatch, (names or "")[:300].split()) if match), None)


def _role(node: Node) -> str:
    return attribute(node, "role").lower()


def _in_content(node: Node) -> bool:
    return any(
        ancestor.tag in ("main", "article", "section") or _role(ancestor) == "main" for ancestor in ancestors(node)
    )


def _is_mostly_links(node: Node) -> bool:
    return sum(map(size, node.css("a[href]"))) > size(node) * 0.6


def _holds_content(node: Node, total: int) -> bool:
    """Whether an element that looks like a menu or header holds real content, as an unclosed or misused tag can."""
    if node.css_matches("main, [role=main], h1"):
        return True
    return size(node) > max(total / 2, _LONGEST_NOTICE) and not _is_mostly_links(node)
