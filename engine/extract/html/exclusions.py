"""Cuts the text that the operator or the page itself keeps out of sight. Unlike menus, this is no guess."""

from engine.document import Document, Resource
from engine.extract.html.text import text_of
from engine.extract.html.tree import Tree, size

_LONGEST_NOSNIPPET_PART = 1000  # characters


def apply_selectors(tree: Tree, resource: Resource) -> bool:
    """What the site's `drop` and `keep` options leave out goes nowhere. Returns whether `keep` has matched."""
    if resource.drop:
        tree.cut(tree.body.css(resource.drop))
    if kept := resource.keep and tree.body.css(resource.keep):
        tree.cut_around(kept)
    return bool(kept)


def cut_nosnippet_text(tree: Tree, document: Document) -> None:
    """Where data-nosnippet covers most of the page, that text stays main text, and the page gets no snippet at all."""
    if marked := tree.still_kept(tree.having("data-nosnippet")):
        total, longest = size(tree.body), max(map(size, marked))
        if longest == total or longest > max(total / 2, _LONGEST_NOSNIPPET_PART):
            document.nosnippet = True
        else:
            document.nosnippet_text = text_of(tree.cut(marked))
