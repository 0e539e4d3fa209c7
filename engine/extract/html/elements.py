"""Lists a parsed page's elements by tag and by attribute, since each CSS query would walk the whole tree again."""

from collections import defaultdict
from typing import Literal, get_args

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from engine.text.substrings import CaselessText

Attribute = Literal["id", "role", "style", "hidden", "onclick", "data-href", "data-nosnippet", "itemscope"]
_ATTRIBUTES = get_args(Attribute)


class Elements:
    def __init__(self, parser: LexborHTMLParser, source: CaselessText) -> None:
        assert parser.root is not None
        by_tag_id: dict[int, list[Node]] = defaultdict(list)
        for node in parser.root.traverse():
            by_tag_id[node.tag_id].append(node)
        self.by_tag = {nodes[0].tag: nodes for nodes in by_tag_id.values()}
        self.by_attribute: dict[str, list[Node]] = defaultdict(list)  # complete only for each `Attribute`
        tests = ", ".join([f"[{name}]" for name in _ATTRIBUTES if name in source])
        for node in parser.root.css(f":is({tests})") if tests else ():
            for name in node.attributes:
                self.by_attribute[name].append(node)
