"""A parsed page, from which parts are cut until its main text remains."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.elements import Attribute
from engine.extract.html.parsing import parse
from engine.extract.strings import word_set
from engine.text.substrings import CaselessText

# Stands between blocks in the text of any node. The HTML parser lets no NUL through, so no page can write it.
BREAK = "\0"
_BREAK_BYTES = BREAK.encode()
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

BLOCKS = word_set(
    *HEADINGS,
    "address article aside blockquote button caption center dd details dialog dir div dl dt fieldset figcaption figure",
    "footer form header hgroup legend li listing main menu nav noframes noscript ol option p pre section select",
    "summary table td text textarea th ul xmp",
)
_EMPTY_BLOCKS = ("br", "hr")
_NEVER_SHOWN = ("script", "style", "title", "iframe", "noembed", "datalist", "rp", "annotation", "annotation-xml")
_PROGRAM_TYPE = re.compile("^$|script|module|babel", re.IGNORECASE)
_MAX_ANCESTORS = 64

# These methods take a node, a str or bytes. Their versions for bytes alone take half the time.
_insert_before, _insert_after = (
    getattr(method, "__signatures__", {}).get("bytes", method) for method in (Node.insert_before, Node.insert_after)
)


class Tree:
    def __init__(self, markup: str, content_type: str = "") -> None:
        self.source = CaselessText(markup)  # looking for a word in it costs far less than a CSS query
        self.parser, elements = parse(markup, self.source, content_type)
        assert self.parser.root is not None
        self.root: Node = self.parser.root
        self.body: Node = self.parser.body or self.root
        self.cut_ids: set[int] = set()
        self._by_tag, self._by_attribute = elements.by_tag, elements.by_attribute
        self.title = next((node.text() for node in self.every("title") if not inside(node, "svg")), "").strip()
        self._mark_blocks()
        self.cut(self.every(*_NEVER_SHOWN))

    @cached_property
    def programs(self) -> list[Node]:
        """The <script> elements that hold code, and not data such as JSON-LD."""
        return [node for node in self.every("script") if _PROGRAM_TYPE.search(attribute(node, "type"))]

    def every(self, *tags: str) -> list[Node]:
        """All elements with these tags, grouped by tag, including those that have been cut."""
        found: list[Node] = []
        for nodes in filter(None, map(self._by_tag.get, tags)):
            found += nodes
        return found

    def having(self, name: Attribute) -> list[Node]:
        """All elements with this attribute, including those that have been cut."""
        return self._by_attribute[name]

    def kept(self, *tags: str) -> list[Node]:
        """The elements with these tags that have not been cut."""
        return self.still_kept(self.every(*tags))

    def still_kept(self, nodes: Iterable[Node]) -> list[Node]:
        cut_ids = self.cut_ids
        return [node for node in nodes if node.mem_id not in cut_ids]

    def cut(self, nodes: Iterable[Node]) -> list[Node]:
        """Detach nodes from the page, and return those that were still in it. Their text and links stay readable."""
        detached = []
        for node in nodes:
            if node.mem_id not in self.cut_ids and node.tag not in ("html", "body"):
                self.cut_ids.update([inner.mem_id for inner in node.traverse()])
                node.decompose(recursive=False)
                detached.append(node)
        return detached

    def cut_around(self, nodes: list[Node]) -> list[Node]:
        """Cut everything but these nodes and their ancestors. Returns what was cut, in the page's order."""
        others = self.around(nodes)
        wanted = {node.mem_id for node in nodes}
        for node in self.still_kept(nodes):
            if node.parent and wanted.isdisjoint([holder.mem_id for holder in ancestors(node)]):
                _insert_before(node, _BREAK_BYTES)
        return self.cut(others)

    def around(self, nodes: list[Node]) -> list[Node]:
        """The outermost nodes of the body that neither are one of these nor hold one, in the page's order."""
        wanted = {node.mem_id for node in nodes}
        path: set[int] = set()
        for node in nodes:
            while (parent := node.parent) and parent.mem_id not in path:
                path.add((node := parent).mem_id)
        others, waiting = [], [self.body]
        while waiting:
            node = waiting.pop()
            if node.mem_id in wanted:
                continue
            if node.mem_id in path or node is self.body:
                waiting += reversed(list(node.iter(include_text=True)))
            else:
                others.append(node)
        return others

    def _mark_blocks(self) -> None:
        for node in self.every(*BLOCKS):
            _insert_before(node, _BREAK_BYTES)
            _insert_after(node, _BREAK_BYTES)
        for node in self.every(*_EMPTY_BLOCKS):
            _insert_before(node, _BREAK_BYTES)


def attribute(node: Node, name: str) -> str:
    return (node.attributes.get(name) or "").strip()


def ancestors(node: Node) -> Iterator[Node]:
    """The node's nearest ancestors. Their number is limited, so that absurd nesting can't make a pass quadratic."""
    for _ in range(_MAX_ANCESTORS):
        if (parent := node.parent) is None or not parent.is_element_node:
            return
        yield (node := parent)


def inside(node: Node, *tags: str) -> bool:
    return any(ancestor.tag in tags for ancestor in ancestors(node))


def size(node: Node) -> int:
    """How many characters of text the node holds, apart from white space."""
    return text_size(node.text_lexbor())


def text_size(text: str) -> int:
    return len(text.encode("latin-1", "replace").translate(None, b"\0\1 \t\r\n\xa0"))
