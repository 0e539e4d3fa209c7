"""Cuts the text that the options `keep` and `drop`, or the page's data-nosnippet attributes, explicitly exclude."""

from engine.document import Document, Resource
from engine.extract.html.text import text_of
from engine.extract.html.tree import Tree, size

_LONGEST_NOSNIPPET_PART = 1000  # characters


def apply_selectors(tree: Tree, resource: Resource) -> bool:
    """Remove what the site's `drop` and `keep` options exclude, so that it isn't indexed.

    Returns whether `keep` matched.
    """
    if resource.drop:
        tree.cut(tree.body.css(resource.drop))
    if kept := resource.keep and tree.body.css(resource.keep):
        tree.cut_around(kept)
    return bool(kept)


def cut_nosnippet_text(tree: Tree, document: Document) -> None:
    """Cut the text that is marked data-nosnippet.

    Where data-nosnippet covers most of the page, that text stays main text, and the page gets no snippet at all.
    """
    if marked := tree.still_kept(tree.having("data-nosnippet")):
        total, longest = size(tree.body), max(map(size, marked))
        if longest == total or longest > max(total / 2, _LONGEST_NOSNIPPET_PART):
            document.nosnippet = True
        else:
            document.nosnippet_text = text_of(tree.cut(marked))
