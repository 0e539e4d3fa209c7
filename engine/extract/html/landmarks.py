"""Cuts navigation, advertising, cookie notices and footers from a page. When in doubt, text stays."""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.tree import Tree, ancestors, attribute, size

_LANDMARK_TAGS = {"nav": "navigation", "header": "banner", "footer": "contentinfo", "aside": "complementary"}
_FRAME_ROLES = frozenset((*_LANDMARK_TAGS.values(), "search", "menubar"))
_MAIN = "main, [role=main]"

# Whole class names and ids. A restaurant's "menu" and a book's "sidebar" are content, so those must also be links.
_NAMES = re.compile(
    r"""(?P<frame>
        (site|page|global|main|print)?[-_]?footer | nav[-_]?(bar|header|footer) | breadcrumbs? | skip[-_]?(links?|nav)
        | ads? | adsbygoogle | advert(s|isement|ising)? | ad[-_](banner|box|container|slot|unit|wrapper) | banner[-_]ad
        | ([\w-]*[-_])?(cookies?|consent|gdpr)[-_]?(banner|bar|consent|dialog|modal|notice|popup|warning)[\w-]*
        | onetrust-consent-sdk | cybotcookiebotdialog | cc-window
    ) | (?P<links>
        (site|main|top|side|left|right|global|primary)?[-_]?(nav|navigation|menu|sidebar) | pagination | pager
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_NOTICE = 1000
_SHORTEST_SECTION = 150
_LEAST_MAIN_SHARE = 0.25
_MAX_CANDIDATES = 300


def cut_to_main_text(tree: Tree) -> bool:
    """Leave the main text. A page that is all navigation stays whole, and the answer is False."""
    with_roles = tree.still_kept(tree.having("role"))
    mains = tree.kept("main") + [node for node in with_roles if _role(node) == "main"]
    total = size(tree.body)
    frame: list[Node] = []
    in_frame: set[int] = set()
    for node in _candidates(tree, with_roles):
        if node.mem_id not in in_frame and not _holds_content(node, total, bool(mains)):
            frame.append(node)
            in_frame.update([inner.mem_id for inner in node.traverse()])
    outermost = [node for node in frame if node.parent and node.parent.mem_id not in in_frame]
    remaining = total - sum(map(size, outermost))
    if total and remaining <= 0:
        return False
    tree.cut(outermost)
    # Some templates put only a banner in <main>.
    mains = list({node.mem_id: node for node in mains[:_MAX_CANDIDATES]}.values())
    if mains and sum(map(size, mains)) >= remaining * _LEAST_MAIN_SHARE:
        tree.cut_around(mains + tree.kept("h1", "article") + _sections_beside_main(tree))
    return True


def _sections_beside_main(tree: Tree) -> list[Node]:
    beside = (node for node in tree.kept("section")[:_MAX_CANDIDATES] if not _in_content(node))
    return [node for node in beside if size(node) >= _SHORTEST_SECTION and not _is_links(node)]


def _candidates(tree: Tree, with_roles: list[Node]) -> Iterator[Node]:
    for node in tree.kept(*_LANDMARK_TAGS)[:_MAX_CANDIDATES]:
        if node.tag == "header" and not tree.every("h1") and node.css_matches("h2"):
            continue  # it holds the page's top heading
        # Within an article these are its byline, its notes and its tips.
        if node.tag == "nav" or not (_in_content(node) or _role(node).startswith(("doc-", "note"))):
            yield node
    for node in [node for node in with_roles if _role(node) in _FRAME_ROLES][:_MAX_CANDIDATES]:
        if _role(node) == "navigation" or not _in_content(node):
            yield node
    for node, meaning in _named(tree)[:_MAX_CANDIDATES]:
        if _is_links(node) if meaning == "links" else size(node) < _LONGEST_NOTICE and not _is_section(node):
            yield node


def _named(tree: Tree) -> list[tuple[Node, str]]:
    return [
        (node, meaning)
        for node in tree.every("div", "ul", "ol", "table", "section", "aside", "ins", "dialog")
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
        ancestor.tag in ("main", "article", "section", "blockquote", "figure") or _role(ancestor) == "main"
        for ancestor in ancestors(node)
    )


def _is_links(node: Node) -> bool:
    return sum(map(size, node.css("a[href]"))) > size(node) * 0.6


def _is_section(node: Node) -> bool:
    """Generators name a section after its heading, so one about footers has the id "footer"."""
    heading = node.css_first("h1, h2, h3, h4")
    name = re.sub(r"[\W_]", "", node.id or "").lower()
    return heading is not None and bool(name) and re.sub(r"[\W\d_]", "", heading.text()).lower() == name


def _holds_content(node: Node, total: int, page_has_main: bool) -> bool:
    """An unclosed or misused landmark may wrap the page's title, or all of its text."""
    if node.css_matches(_MAIN):
        return True
    if node.css_matches("h1") and (node.tag == "header" or _role(node) == "banner" or not _is_links(node)):
        return True
    return not page_has_main and size(node) > max(total / 2, _LONGEST_NOTICE) and not _is_links(node)
