"""Finds the inline elements at whose edge a reader sees a new word, though the markup has no space there."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.tree import BREAK, Tree
from engine.extract.strings import squeeze
from engine.text.substrings import offsets

_LETTER = r"(?:[^\W\u2e80-\u9fff]|[\u0900-\u0dff])"  # of scripts that put spaces between words, with Indic vowel signs
_TWO_LETTERS = re.compile(f"{_LETTER}{{2}}")
_EDGE = "\x01"  # marks where one text node ends and the next begins
_EDGE_IN_WORD = re.compile(f"{_EDGE}(?<={_LETTER}{_EDGE}){_EDGE}*(?={_LETTER})")
# Turns a letter into "a", and so too the "?" that stands for a character beyond Latin-1.
_MAYBE_LETTERS = bytes(ord("a") if chr(code).isalnum() or code in b"_?" else code for code in range(256))
_GAP = re.compile(rf"[\s{BREAK}{_EDGE}]")
_UNIT_OR_SYMBOL = re.compile(r"(?<!\w)[^\W\d]{1,2}$")
_INLINE = ("a", "span")
_LINE_NUMBERS = ':is(span, a)[class*="line" i], span.ln'
_MAX_LISTINGS = 1000
_LONGEST_PIECE = 100  # characters


def separate_words(tree: Tree) -> None:
    """Insert spaces into the tree where a reader surely sees a new word."""
    for node in _separate_elements(tree):
        node.insert_before(b" ")
        node.insert_after(b" ")
    for node in tree.every(*_INLINE):
        if (before := node.prev) and before.is_element_node and _starts_a_word(before, node):
            node.insert_before(b" ")


def text_with_edges(tree: Tree) -> str:
    return tree.body.text(separator=_EDGE)


def word_pieces(text: str) -> list[str]:
    """The pieces of those words in `text_with_edges` that may be one word or two, a line for each.

    Only a style sheet can tell <b>vegan</b><span>quick</span> from <b>exam</b><span>ple</span>. Such text is left
    joined, and the caller indexes the pieces as well.
    """
    return list(filter(None, dict.fromkeys(_pieces_at_edges(text))))


def _starts_a_word(before: Node, node: Node) -> bool:
    """True for the second of two links that touch, and for a capital that follows a small letter."""
    if before.tag not in _INLINE or (node.parent and node.parent.tag == "pre"):
        return False
    last, first = before.text_lexbor()[-1:], node.text_lexbor()[:1]
    touching = bool(_TWO_LETTERS.fullmatch(last + first))
    return touching and (before.tag == node.tag == "a" or (last.islower() and first.isupper()))


def _pieces_at_edges(text: str) -> Iterator[str]:
    """What stands on both sides of each edge of an element that falls between two letters."""
    # Few edges are candidates, and finding those in bytes is several times as fast as the pattern.
    kinds = text.encode("latin-1", "replace").translate(_MAYBE_LETTERS)
    for edge in filter(None, (_EDGE_IN_WORD.match(text, at + 1) for at in offsets(kinds, b"a\1a", b"a\1\1"))):
        left = _GAP.split(text[max(edge.start() - _LONGEST_PIECE, 0) : edge.start()])[-1]
        right = _GAP.split(text[edge.end() : edge.end() + _LONGEST_PIECE])[0]
        yield squeeze(" ".join(piece for piece in (left, right) if len(piece) > 1))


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
