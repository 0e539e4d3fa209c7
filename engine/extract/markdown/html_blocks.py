"""Divides the main text of an HTML page into blocks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape, unescape
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborNode as Node

from engine.document import Document, Resource
from engine.extract.html.app_shell import cut_script_notices
from engine.extract.html.exclusions import apply_selectors, cut_nosnippet_text
from engine.extract.html.hidden import cut_hidden_text
from engine.extract.html.landmarks import cut_side_text
from engine.extract.html.metadata import Metadata
from engine.extract.html.text import cut_edit_links, cut_permalinks, fragment_of, lines_of, text_of
from engine.extract.html.tree import BLOCKS, BREAK, HEADINGS, Tree, attribute, size
from engine.extract.html.word_breaks import separate_words
from engine.extract.markdown.blocks import Block, BlockRole
from engine.extract.markdown.code_blocks import flatten_code
from engine.extract.markdown.tables import Row, grid_of, is_header

_BLOCK_TAGS = (BLOCKS | {"hr"}) - {"button", "select", "option", "text"}
_TARGET = re.compile(r' (?:id|name)="([^"]+)"')


class _NodeGroup(NamedTuple):
    """A run of inline nodes, or one block element, with what it inherits."""

    nodes: list[Node]
    depth: int = 0
    href: str = ""  # of a link around whole blocks, as on a card


def html_blocks(resource: Resource, markup: str) -> list[Block]:
    """The blocks of a page's main text. It leaves out the same parts as extraction does."""
    tree, found = Tree(markup, resource.headers.get("content-type", "")), Document()
    base_url = resource.url
    with suppress(ValueError):
        base_url = urljoin(base_url, Metadata(tree, None).base or "")
    cut_script_notices(tree)
    is_narrowed = apply_selectors(tree, resource)
    cut_nosnippet_text(tree, found)
    if found.nosnippet:
        return []
    if not is_narrowed:
        cut_side_text(tree, size(tree.body))
    tree.cut(tree.kept("rt"))
    cut_hidden_text(tree)
    cut_edit_links(tree)
    cut_permalinks(tree)
    flatten_code(tree)
    separate_words(tree)
    return _Walk(tree, base_url).blocks()


class _Walk:
    """Walks the tree with its own stack, because pages nest deeper than Python's recursion allows."""

    def __init__(self, tree: Tree, base_url: str) -> None:
        self._body, self._base_url = tree.body, base_url
        self._around_blocks = _ancestor_ids(tree.kept(*_BLOCK_TAGS))
        self._around_sections = _ancestor_ids(tree.kept("table", *HEADINGS))
        self._blocks: list[Block] = []
        self._targets: list[str] = []  # the ids that have been passed since the last block
        self._items: dict[int, tuple[int, str]] = {}  # for each <li>, its list's id and a start tag with its number

    def blocks(self) -> list[Block]:
        waiting = list(self._parts(self._body, _NodeGroup([])))[::-1]
        while waiting:
            place = waiting.pop()
            if not self._add_whole(place):
                self._targets += filter(None, [place.nodes[0].id])
                waiting += reversed(list(self._parts(place.nodes[0], place)))
        return self._blocks

    def _is_block(self, node: Node) -> bool:
        return node.tag in _BLOCK_TAGS or node.mem_id in self._around_blocks

    def _parts(self, parent: Node, place: _NodeGroup) -> Iterator[_NodeGroup]:
        depth = place.depth + (parent.tag == "dd")
        href = attribute(parent, "href") if parent.tag == "a" else place.href
        if parent.tag in ("ul", "ol", "menu", "dir"):
            self._number_items(parent)
        children = (child for child in parent.iter(include_text=True) if not child.is_comment_node)
        for are_blocks, run in groupby(children, self._is_block):
            yield from (
                _NodeGroup(nodes, depth, href) for nodes in ([[node] for node in run] if are_blocks else [list(run)])
            )

    def _number_items(self, parent: Node) -> None:
        start = attribute(parent, "start")
        first = int(start) if start.isdecimal() and len(start) < 9 else 1
        for number, item in enumerate((child for child in parent.iter() if child.tag == "li"), first):
            self._items[item.mem_id] = parent.mem_id, f'<ol start="{number}">' if parent.tag == "ol" else "<ul>"

    def _add_whole(self, place: _NodeGroup) -> bool:
        """Add the nodes as they are, without splitting them.

        Returns False for an element that must be split further.
        """
        node = place.nodes[0]
        if not self._is_block(node):
            self._add(BlockRole.PARAGRAPH, place, f"<p>{_linked(''.join(map(_html, place.nodes)), place.href)}</p>")
        elif node.tag == "pre":
            self._add(BlockRole.CODE, place, _html(node), language=attribute(node, "data-language"))
        elif node.tag == "table":
            return self._add_table(place)
        elif node.mem_id in self._around_sections:
            return False
        elif node.tag in HEADINGS:
            html = f"<p>{_linked(_html(node, inner=True), place.href)}</p>"
            self._add(BlockRole.HEADING, place, html, level=HEADINGS.index(node.tag) + 1, fragment=fragment_of(node))
        elif node.tag == "dt":
            self._add(BlockRole.TERM, place, f"<div><b>{_html(node)}</b></div>", fragment=fragment_of(node))
        elif node.tag == "li":
            group, start_tag = self._items.get(node.mem_id, (0, "<ul>"))
            self._add(BlockRole.ITEM, place, start_tag + _html(node), group=group)
        elif node.tag == "blockquote":
            self._add(BlockRole.PARAGRAPH, place, _html(node))
        else:
            return False
        return True

    def _add(
        self, role: BlockRole, place: _NodeGroup, *html: str, text: str | None = None, **more: Any
    ) -> Block | None:
        whole = "".join(html)
        self._targets += [*filter(None, [place.nodes[0].id]), *map(unescape, _TARGET.findall(whole))]
        if text is None:
            text = place.nodes[0].text() if role is BlockRole.CODE else _text(place.nodes)
        if not text and "<img" not in whole:
            return None
        block = Block(role, text, html, self._base_url, depth=place.depth, targets=tuple(self._targets), **more)
        self._blocks.append(block)
        self._targets.clear()
        return block

    def _add_table(self, place: _NodeGroup) -> bool:
        table = place.nodes[0]
        if not (grid := grid_of(table)):
            return False
        self._targets += filter(None, [table.id])
        if caption := table.css_first("caption"):
            self._add(BlockRole.PARAGRAPH, place._replace(nodes=[caption]), f"<div>{_html(caption, inner=True)}</div>")
        header = self._add_row(grid.pop(0), place, is_header=True) if is_header(grid[0]) else None
        for row in grid:
            self._add_row(row, place, header=header)
        return True

    def _add_row(self, row: Row, place: _NodeGroup, **more: Any) -> Block | None:
        cells = [cell for cell in row if cell]
        html = [f"<div>{_html(cell, inner=True)}</div>" if cell else "" for cell in row]
        whole_row = place._replace(nodes=[cells[0].parent or cells[0]])
        return self._add(BlockRole.ROW, whole_row, *html, text=text_of(cells), group=place.nodes[0].mem_id, **more)


def _ancestor_ids(nodes: list[Node]) -> set[int]:
    ids: set[int] = set()
    for node in nodes:
        while (parent := node.parent) and parent.mem_id not in ids:
            ids.add((node := parent).mem_id)
    return ids


def _html(node: Node, *, inner: bool = False) -> str:
    return ((node.inner_html if inner else node.html) or "").replace(BREAK, "")


def _linked(html: str, href: str) -> str:
    return f'<a href="{escape(href)}">{html}</a>' if href else html


def _text(nodes: list[Node]) -> str:
    return "\n".join(lines_of("".join(node.text() for node in nodes)))
