"""Reads text from a parsed page: its lines, headings, emphasis and the places that a link can point to."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from selectolax.lexbor import LexborNode as Node

from engine.document import Document
from engine.extract.html.style import declarations, stands_out
from engine.extract.html.tree import BREAK, HEADINGS, Tree, attribute
from engine.extract.interface import LONGEST_PHRASE
from engine.extract.strings import squeeze, squeeze_parts

# A Unicode noncharacter. While the text is read, it starts a marker line in front of each heading.
_MARKER = "\ufdd0"
_EMPHASIS = ("dt", "b", "strong", "dfn", "em", "th", "big", "mark", "caption", "summary")
_PERMALINK_SIGNS = frozenset(("¶", "#", "§", "🔗", "⚓", "\uf0c1"))
_EDIT_LINK = re.compile(r"\W*((edit( source)?|[编編][辑輯](源代码|原始碼)?)\W*)+", re.IGNORECASE)
_LARGE_FONT = re.compile(r"[4-7]|\+[1-6]")
_FRAGMENT_SIGNS = "!$&'()*+,/:;=?@"
_PLAIN_FRAGMENT = re.compile(rf"[\w.~{_FRAGMENT_SIGNS}-]+", re.ASCII)  # it needs no escapes
_BLANK = BREAK + " \t\r\n"
_READING_BUDGET = 20_000_000


def read_text(tree: Tree, document: Document) -> None:
    """Fill in the document's main text and its structure, from what has not been cut."""
    cut_permalinks(tree)
    headings = tree.kept(*HEADINGS)
    heading_texts = {node.mem_id: phrase for node, phrase in _phrases(headings)}
    document.headings = list(heading_texts.values())
    document.legends = [phrase for _, phrase in _phrases(tree.kept("legend"))]
    document.emphasis = [phrase for _, phrase in _phrases(_emphasised(tree))]
    markers = {}
    for node, fragment in [(node, fragment_of(node)) for node in (*headings, *tree.kept("dt"))]:
        if fragment or node.mem_id in heading_texts:
            markers[marker := f"{_MARKER}{node.mem_id}"] = node, fragment
            node.insert_before(marker + BREAK)
    lines: list[str] = []
    sections: dict[int, str] = {}
    for line in lines_of(tree.body.text_lexbor()):
        if line not in markers:
            lines.append(line)
            continue
        node, fragment = markers[line]
        if fragment:
            sections.setdefault(len(lines), fragment)
        if heading := heading_texts.get(node.mem_id):
            document.outline.append((len(lines), HEADINGS.index(node.tag) + 1, heading))
    document.text = "\n".join(lines)
    document.sections = [(line, fragment) for line, fragment in sections.items() if line < len(lines)]


def text_of(nodes: Iterable[Node]) -> str:
    """The text of nodes that were cut from the page, one block a line."""
    return "\n".join(lines_of(BREAK.join(node.text_lexbor() for node in nodes if not node.is_comment_node)))


def input_texts(tree: Tree) -> list[str]:
    """The labels of <input> buttons, and the text in fields that only display it, such as a code to copy."""
    shown = (node for node in tree.kept("input") if _shows_value(node))
    return [squeeze(attribute(node, "value")) for node in shown]


def _shows_value(field: Node) -> bool:
    kind = attribute(field, "type").lower() or "text"
    return kind in ("submit", "button", "reset") or (kind == "text" and "readonly" in field.attrs)


def lines_of(text: str) -> list[str]:
    """The text of each block, from the text of a node."""
    return squeeze_parts(text)


def cut_permalinks(tree: Tree) -> None:
    signs = [node for node in tree.every("a") if node.text_lexbor().strip() in _PERMALINK_SIGNS]
    tree.cut([node for node in signs if attribute(node, "href").startswith("#")])


def cut_edit_links(tree: Tree) -> list[Node]:
    """Cut the "[edit]" link that a wiki puts after the words of each heading, and return those links."""
    return tree.cut(filter(None, map(_edit_link, tree.kept(*HEADINGS))))


def _edit_link(heading: Node) -> Node | None:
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


def _phrases(nodes: list[Node]) -> Iterator[tuple[Node, str]]:
    """Each node with the start of its text. The budget keeps deeply nested tags from taking quadratic time."""
    budget = _READING_BUDGET
    for node in nodes:
        text = node.text_lexbor()
        if (budget := budget - len(text)) < 0:
            return
        if phrase := squeeze(text)[:LONGEST_PHRASE].rstrip():
            yield node, phrase


def fragment_of(heading: Node) -> str | None:
    """The fragment of a URL that links to a heading."""
    name = _link_target(heading)
    return name and (name if _PLAIN_FRAGMENT.fullmatch(name) else quote(squeeze(name), _FRAGMENT_SIGNS))


def _link_target(heading: Node) -> str | None:
    """The id that links to a heading: its own, that of an anchor in or just before it, or that of its section."""
    if heading.id:
        return heading.id
    inner = next(heading.iter(), None)
    if inner and inner.tag in ("a", "span") and (name := inner.id or attribute(inner, "name")):
        return name
    node = heading
    for _ in range(5):
        before = node.prev
        while before and not before.is_element_node and not (before.text_content or "").strip(_BLANK):
            before = before.prev
        if before:
            is_anchor = before.tag in ("a", "span") and not before.first_child
            return (before.id or attribute(before, "name")) if is_anchor else None
        if not (parent := node.parent) or parent.tag in ("body", "main"):
            return None
        if (node := parent).id:
            return node.id
    return None
