"""Finds all links of an HTML page, including frames, feeds and embedded media."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode as Node

from engine.document import Kind, LinkFlag
from engine.extract.extraction import guess
from engine.extract.html.style import pixels
from engine.extract.html.tree import Tree, ancestors, attribute
from engine.extract.links import MAIN, NOFOLLOW, UNFOLLOWED, Links, without_fragment

_FEED_TYPE = re.compile(r"(rss|atom|rdf)\+xml", re.IGNORECASE)
_SCRIPT_LINK = re.compile(
    r"""(?:\blocation(?:\.href)?\s*=|\b(?:location\.(?:assign|replace)|window\.open)\()\s*(["'`])([^"'`{]+)\1(?!\s*\+)"""
)
_OPENS_CHOICE = re.compile(r"\b(location(\.href)?\s*=|location\.assign\(|window\.open\()\s*this\.")
_URL_LIKE = re.compile(r"[/.?]")
_EMBED = LinkFlag.EMBED.value
_SMALLEST_PICTURE = 48
_MAX_FIGURE_PARTS = 50
_LONGEST_RAW_TEXT = 3000  # white space and all


def gather_links(tree: Tree, links: Links) -> None:
    """Add the page's links. Call this after cutting the tree, so that links in the main text get the MAIN flag."""
    _anchors(tree, links)
    _scripted_links(tree, links)
    _jump_menus(tree, links)
    _relations(tree, links)
    for node in tree.every("frame", "iframe"):
        source = attribute(node, "src") or attribute(node, "data-src")
        links.add(source, attribute(node, "title"), LinkFlag.FRAME.value)
    _objects(tree, links)
    _pictures(tree, links)
    _players(tree, links)


def _anchors(tree: Tree, links: Links) -> None:
    cut_ids = tree.cut_ids
    # A reference page repeats a few targets thousands of times, so repeats are dropped before any other work.
    distinct: dict[tuple[str, str, int], None] = {}
    for node in tree.every("a", "area"):
        attributes = node.attributes
        href = attributes.get("href") or attributes.get("xlink:href")
        if not href or ("#" in href and not (href := without_fragment(href))):
            continue
        if href.startswith("javascript:"):
            href = _script_target(href)
        flags = 0 if node.mem_id in cut_ids else MAIN
        if rel := attributes.get("rel"):
            flags |= _rel_flags(rel)
        text = node.text_lexbor()[:_LONGEST_RAW_TEXT]
        distinct[href, text if text.strip("\0 \t\r\n") else _label(node), flags] = None
    for href, text, flags in distinct:
        links.add(href, text, flags)


def _scripted_links(tree: Tree, links: Links) -> None:
    """Buttons, cards and table rows that a script turns into links."""
    targets = [(node, _script_target(attribute(node, "onclick"))) for node in tree.having("onclick")]
    for node, href in targets + [(node, attribute(node, "data-href")) for node in tree.having("data-href")]:
        if href:
            text = node.text()[:_LONGEST_RAW_TEXT] or attribute(node, "value")
            links.add(href, text, _place(tree, node) | _rel_flags(attribute(node, "rel")))


def _jump_menus(tree: Tree, links: Links) -> None:
    """Drop-down lists that open the URL of the chosen option, as a blog's list of months does."""
    for menu in tree.every("select"):
        if _OPENS_CHOICE.search(attribute(menu, "onchange")):
            for option in menu.css("option[value]"):
                if _URL_LIKE.search(href := attribute(option, "value")):
                    links.add(href, option.text()[:_LONGEST_RAW_TEXT], _place(tree, menu))


def _script_target(code: str) -> str:
    """The URL that a click opens, or "". Code that asks for confirmation first does something, such as deleting."""
    match = _SCRIPT_LINK.search(code)
    return match[2] if match and "confirm" not in code.lower() else ""


def _rel_flags(rel: str) -> int:
    words = rel.lower().replace(",", " ").split()
    if "nofollow" in words:
        return UNFOLLOWED
    return NOFOLLOW if "ugc" in words or "sponsored" in words else 0


def _label(node: Node) -> str:
    """The anchor text of a link without text: the alt text of its images, or its label."""
    pictures = " ".join(attribute(picture, "alt") for picture in node.css("img, area")).strip()
    return pictures or attribute(node, "aria-label") or attribute(node, "title")


def _relations(tree: Tree, links: Links) -> None:
    for node in tree.every("link"):
        rel, href = attribute(node, "rel").lower().split(), attribute(node, "href")
        if "sitemap" in rel:
            links.add(href, flags=LinkFlag.SITEMAP.value)
        elif "alternate" in rel and _FEED_TYPE.search(attribute(node, "type")):
            links.add(href, flags=LinkFlag.FEED.value)
        elif "next" in rel or "prev" in rel or "previous" in rel or ("alternate" in rel and "hreflang" in node.attrs):
            links.add(href)


def _objects(tree: Tree, links: Links) -> None:
    for node in tree.every("object", "embed"):
        source = attribute(node, "data") or attribute(node, "src")
        kind, _ = guess(source, attribute(node, "type"))
        if kind in (Kind.PAGE, Kind.DOCUMENT):
            links.add(source, attribute(node, "title"), LinkFlag.FRAME.value | _place(tree, node))
        elif kind != Kind.OTHER:
            _embed(tree, links, node, source)


def _pictures(tree: Tree, links: Links) -> None:
    for node in tree.every("img"):
        sides = [pixels(length) for side in ("width", "height") if "%" not in (length := attribute(node, side))]
        if any(side is not None and side < _SMALLEST_PICTURE for side in sides):
            continue
        decorative = ("alt" in node.attrs and not attribute(node, "alt")) or attribute(node, "role") == "presentation"
        if not decorative or _caption(node):
            # A picture that loads lazily has a placeholder in src.
            source = attribute(node, "data-src") or attribute(node, "src") or attribute(node, "srcset").split(" ")[0]
            _embed(tree, links, node, source.rstrip(","))


def _players(tree: Tree, links: Links) -> None:
    for node in tree.every("audio", "video"):
        for source in (node, *(child for child in node.iter() if child.tag == "source")):
            _embed(tree, links, node, attribute(source, "src"))


def _embed(tree: Tree, links: Links, node: Node, source: str) -> None:
    if source and not source.startswith("data:"):
        for text in (*(attribute(node, name) for name in ("alt", "title", "aria-label")), _caption(node)):
            links.add(source, text, _EMBED | _place(tree, node))


def _caption(node: Node) -> str:
    figure = next((holder for holder in islice(ancestors(node), 4) if holder.tag == "figure"), None)
    children = islice(figure.iter(), _MAX_FIGURE_PARTS) if figure else ()
    return next((child.text()[:_LONGEST_RAW_TEXT] for child in children if child.tag == "figcaption"), "")


def _place(tree: Tree, node: Node) -> int:
    return 0 if node.mem_id in tree.cut_ids else MAIN
