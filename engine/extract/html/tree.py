"""A parsed page, from which parts are cut until its main text remains."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from engine.extract.strings import word_set

# Stands between blocks in the text of any node. The HTML parser lets no NUL through, so no page can write it.
BREAK = "\0"
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_BLOCKS = word_set(
    *HEADINGS,
    "address article aside blockquote button caption center dd details dialog dir div dl dt fieldset figcaption figure",
    "footer form header hgroup legend li listing main menu nav noframes noscript ol option p pre section select",
    "summary table td text textarea th ul xmp",
)
_EMPTY_BLOCKS = ("br", "hr")
_WORD_BREAKS = ("img", "input", "label", "svg")
_NEVER_SHOWN = ("script", "style", "title", "iframe", "noembed", "datalist", "rt", "rp", "annotation")
_PROGRAM_TYPE = re.compile("^$|script|module|babel", re.IGNORECASE)
_SPACED = re.compile(r"[^\W\u2e80-\u9fff]{2}")  # letters of scripts that put spaces between words
_MAX_ANCESTORS = 64


class Tree:
    def __init__(self, markup: str) -> None:
        self.parser = LexborHTMLParser(markup)
        assert self.parser.root is not None
        self.root: Node = self.parser.root
        self.body: Node = self.parser.body or self.root
        self.cut_ids: set[int] = set()
        # Each CSS query walks the whole tree, and costs half as much as this one walk for all tags.
        self._by_tag: dict[str | None, list[Node]] = defaultdict(list)
        for node in self.root.traverse():
            self._by_tag[node.tag].append(node)
        self._by_attribute: dict[str, list[Node]] = defaultdict(list)
        for node in self.root.css(":is([id], [role], [style], [hidden])"):
            for name in node.attributes:
                self._by_attribute[name].append(node)
        self.title = next((node.text() for node in self.every("title") if not inside(node, "svg")), "").strip()
        self._separate_words()
        self.cut(self.every(*_NEVER_SHOWN))

    @property
    def programs(self) -> list[Node]:
        """The scripts that run, as against those that hold data."""
        return [node for node in self.every("script") if _PROGRAM_TYPE.search(attribute(node, "type"))]

    def every(self, *tags: str) -> list[Node]:
        """The elements of these tags, tag by tag, cut or not."""
        return list(chain.from_iterable(filter(None, map(self._by_tag.get, tags))))

    def having(self, name: Literal["id", "role", "style", "hidden"]) -> list[Node]:
        """The elements with this attribute, cut or not."""
        return self._by_attribute[name]

    def kept(self, *tags: str) -> list[Node]:
        return self.still_kept(self.every(*tags))

    def still_kept(self, nodes: Iterable[Node]) -> list[Node]:
        return [node for node in nodes if node.mem_id not in self.cut_ids]

    def cut(self, nodes: Iterable[Node]) -> None:
        """Take nodes out of the page's text. They stay readable, for their links."""
        for node in nodes:
            if node.mem_id not in self.cut_ids and node.tag not in ("html", "body"):
                self.cut_ids.update([inner.mem_id for inner in node.traverse()])
                node.decompose(recursive=False)

    def cut_around(self, nodes: list[Node]) -> None:
        """Keep only these nodes."""
        wanted = {node.mem_id for node in nodes}
        path: dict[int, Node] = {}
        for node in nodes:
            while (parent := node.parent) and parent.mem_id not in path:
                path[parent.mem_id] = node = parent
        holders = [self.body]
        while holders:
            if (holder := holders.pop()).mem_id in wanted:
                continue
            for child in list(holder.iter(include_text=True)):
                if child.mem_id in path or child.mem_id in wanted:
                    child.insert_before(BREAK)
                    holders.append(child)
                else:
                    self.cut([child])

    def _separate_words(self) -> None:
        mark = BREAK.encode()
        for node in self.every(*_BLOCKS):
            node.insert_before(mark)
            node.insert_after(mark)
        for node in self.every(*_EMPTY_BLOCKS):
            node.insert_before(mark)
        # Hidden siblings are alternatives, of which a script shows one.
        for node in self.every(*_WORD_BREAKS) + [node for node in self.having("hidden") if node.tag == "span"]:
            node.insert_before(b" ")
            node.insert_after(b" ")
        # Minified tabs and lists of tags have only a margin between their links.
        for node in self.root.css("a[href] + a[href]"):
            if (before := node.prev) and before.tag == "a" and _SPACED.fullmatch(before.text()[-1:] + node.text()[:1]):
                node.insert_before(b" ")


def attribute(node: Node, name: str) -> str:
    return node.attrs.sget(name).strip()


def ancestors(node: Node) -> Iterator[Node]:
    """The nearest ones only, so that absurd nesting can't make a pass quadratic."""
    for _ in range(_MAX_ANCESTORS):
        if (parent := node.parent) is None or not parent.is_element_node:
            return
        yield (node := parent)


def inside(node: Node, *tags: str) -> bool:
    return any(ancestor.tag in tags for ancestor in ancestors(node))


def size(node: Node) -> int:
    """How many characters of text it holds, apart from white space."""
    return len(node.text().encode("latin-1", "replace").translate(None, b"\0 \t\r\n\xa0"))
