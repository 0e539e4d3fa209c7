"""Reads what is left of a page: its lines, headings, emphasis and the places that a link can point to."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from selectolax.lexbor import LexborNode as Node

from engine.document import Document
from engine.extract.html.style import declarations, stands_out
from engine.extract.html.tree import BREAK, HEADINGS, Tree, attribute
from engine.extract.interface import LONGEST_PHRASE
from engine.extract.strings import squeeze

# A noncharacter, which starts a line that holds a section's id while the text is being read.
_SECTION = "\ufdd0"
_EMPHASIS = ("dt", "b", "strong", "dfn", "em", "th", "big", "mark", "caption", "summary")
_PERMALINK_SIGNS = frozenset(("¶", "#", "§", "🔗", "⚓", "\uf0c1"))
_EDIT_LINK = re.compile(r"\W*((edit( source)?|[编編][辑輯](源代码|原始碼)?)\W*)+", re.IGNORECASE)
_LARGE_FONT = re.compile(r"[4-7]|\+[1-6]")
_READING_BUDGET = 20_000_000


def read_text(tree: Tree, document: Document) -> None:
    tree.cut([node for node in tree.body.css('a[href^="#"]') if node.text().strip() in _PERMALINK_SIGNS])
    headings = tree.kept(*HEADINGS)
    tree.cut(filter(None, map(_edit_link, headings)))
    document.headings = list(_phrases(headings))
    document.emphasis = list(_phrases(_emphasised(tree)))
    for node in (*headings, *tree.kept("dt")):
        if name := _name_of(node):
            node.insert_before(f"{_SECTION}{name}{BREAK}")
    blocks = filter(None, map(str.strip, tree.body.text().split(BREAK)))
    lines: list[str] = []
    sections: dict[int, str] = {}
    for line in filter(None, map(squeeze, blocks)):
        if line[0] == _SECTION:
            sections.setdefault(len(lines), line[1:])
        else:
            lines.append(line)
    document.text = "\n".join(lines)
    document.sections = [(line, quote(name, "!$&'()*+,/:;=?@")) for line, name in sections.items() if line < len(lines)]


def _edit_link(heading: Node) -> Node | None:
    """A wiki ends each heading with one. A heading that is itself about editing has nothing before the word."""
    last = heading.last_child
    if not last or last.tag != "span" or not last.prev or "edit" not in attribute(last, "class"):
        return None
    return last if last.css_first("a[href]") and _EDIT_LINK.fullmatch(last.text()[:LONGEST_PHRASE]) else None


def _emphasised(tree: Tree) -> list[Node]:
    styled = [
        node for node in tree.still_kept(tree.having("style")) if stands_out(declarations(attribute(node, "style")))
    ]
    large = [node for node in tree.kept("font") if _LARGE_FONT.fullmatch(attribute(node, "size"))]
    return tree.kept(*_EMPHASIS) + styled + large


def _phrases(nodes: list[Node]) -> Iterator[str]:
    """The beginning of each. The budget stops thousands of nested tags from each reading the whole page."""
    budget = _READING_BUDGET
    for node in nodes:
        text = node.text()
        if (budget := budget - len(text)) < 0:
            return
        if phrase := squeeze(text)[:LONGEST_PHRASE].rstrip():
            yield phrase


def _name_of(heading: Node) -> str | None:
    """Its id, or that of an anchor at its start or just before it, or of the section that it opens."""
    if heading.id:
        return heading.id
    inner = next(heading.iter(), None)
    if inner and inner.tag in ("a", "span") and (name := inner.id or attribute(inner, "name")):
        return name
    node = heading
    for _ in range(5):
        before = node.prev
        while before and not before.is_element_node and not before.text().strip(BREAK + " \t\r\n"):
            before = before.prev
        if before:
            is_anchor = before.tag in ("a", "span") and not before.first_child
            return (before.id or attribute(before, "name")) if is_anchor else None
        if not (parent := node.parent) or parent.tag in ("body", "main"):
            return None
        if (node := parent).id:
            return node.id
    return None
