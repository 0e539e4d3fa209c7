"""Microdata, read into the same shape as JSON-LD."""

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.json_ld import LinkedData, Thing
from engine.extract.html.tree import ancestors, attribute
from engine.extract.strings import squeeze

_MOST_ELEMENTS = 2000
_VALUE_ATTRIBUTES = {
    **dict.fromkeys(("img", "audio", "video", "source", "embed"), "src"),
    **dict.fromkeys(("link", "area"), "href"),
    **dict.fromkeys(("data", "meter", "input"), "value"),
    "time": "datetime",
}
# Other properties of a link, such as an author or a brand, are meant to be read by its text.
_LINKED_PROPERTIES = ("url", "item", "image", "contentUrl", "availability")
# Such as an article's whole body, which no field takes.
_LONG_PROPERTIES = ("articleBody", "text", "description", "reviewBody", "mainContentOfPage")


def read_microdata(root: Node) -> LinkedData:
    things: dict[int, Thing] = {}
    tops = []
    for node in root.css(":is([itemscope], [itemprop])")[:_MOST_ELEMENTS]:
        names = [name for name in attribute(node, "itemprop").split() if name not in _LONG_PROPERTIES]
        owner = next((things[one.mem_id] for one in ancestors(node) if one.mem_id in things), None) if names else None
        if "itemscope" in node.attrs:
            things[node.mem_id] = {"@type": attribute(node, "itemtype").split()}
            if owner is None:
                tops.append(things[node.mem_id])
        if owner is not None:
            for name in names:
                owner.setdefault(name, []).append(things.get(node.mem_id) or _value(node, name))
    return LinkedData(tops)


def element_value(node: Node) -> str:
    """The value that an element gives to programs, as <time> and <meta> do, or else its text."""
    stated = attribute(node, "content") or attribute(node, _VALUE_ATTRIBUTES.get(node.tag or "", "content"))
    return squeeze(stated or node.text())


def _value(node: Node, name: str) -> str:
    return (name in _LINKED_PROPERTIES and attribute(node, "href")) or element_value(node)
