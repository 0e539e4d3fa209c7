"""Finds the inline elements at whose edge a reader sees a new word, though the markup has no space there."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.tree import Tree

_TWO_LETTERS = re.compile(r"[^\W\u2e80-\u9fff]{2}")  # of scripts that put spaces between words
_UNIT_OR_SYMBOL = re.compile(r"(?<!\w)[^\W\d]{1,2}$")
_TOUCHING = ":is(a, span) + :is(a, span):not(pre > *)"
_LINE_NUMBERS = ':is(span, a)[class*="line" i], span.ln'
_MAX_LISTINGS = 1000


def separate_words(tree: Tree) -> list[str]:
    """Insert spaces into the tree. Returns the pieces of those words that may be one word or two.

    Only a style sheet can tell <span>vegan</span><span>quick</span> from <span>exam</span><span>ple</span>. Such
    text is left joined, and the caller indexes the pieces as well.
    """
    for node in _separate_elements(tree):
        node.insert_before(b" ")
        node.insert_after(b" ")
    pieces = []
    for before, node in _touching_pairs(tree):
        left, right = before.text(), node.text()
        if not _TWO_LETTERS.fullmatch(left[-1:] + right[:1]):
            continue
        if before.tag == node.tag == "a" or (left[-1].islower() and right[0].isupper()):
            node.insert_before(b" ")
        else:
            pieces += [left.rsplit(maxsplit=1)[-1], right.split(maxsplit=1)[0]]
    return [piece for piece in dict.fromkeys(pieces) if len(piece) > 1]


def _separate_elements(tree: Tree) -> Iterator[Node]:
    yield from tree.every("img", "input", "label", "svg", "mtext")
    yield from (node for node in tree.every("mi") if len(node.text()) > 1)
    yield from (part for fraction in tree.every("mfrac") for part in list(fraction.iter()))
    yield from (node for node in tree.every("sup") if not _continues_word(node))
    for listing in tree.every("pre")[:_MAX_LISTINGS]:
        yield from (node for node in listing.css(_LINE_NUMBERS) if node.text().strip().isdigit())


def _continues_word(superscript: Node) -> bool:
    """True for the superscripts of 21st and m2. Any other is a footnote mark or an exponent."""
    before = superscript.prev.text()[-3:] if superscript.prev else ""
    text = superscript.text()
    if before[-1:].isdigit():
        return text.isalpha()
    return text.isalnum() and bool(_UNIT_OR_SYMBOL.search(before))


def _touching_pairs(tree: Tree) -> Iterator[tuple[Node, Node]]:
    for node in tree.body.css(_TOUCHING):
        if (before := node.prev) and before.is_element_node:
            yield before, node
    yield from ((node.prev, node) for node in tree.every("sup") if node.prev)
