"""Recognises pages whose scripts add text later: on scrolling, or for a "Load more" button."""

import re

from engine.document import Document
from engine.extract.html.tree import Tree
from engine.extract.load_more import LOADS, MORE_THINGS, TRAILING_SIGNS

_LINE = re.compile(rf"\n([+ ]*+({LOADS}){TRAILING_SIGNS})(?=\n)")  # for lower case, which is searched much faster
_BUTTON_TEXT = re.compile(rf"(^|\0)\s*{MORE_THINGS}", re.IGNORECASE)

_LOADS_LATE = re.compile(r"""IntersectionObserver|onscroll|\(["']scroll["']|attachShadow""")
_WRITES_TEXT = re.compile(r"(innerHTML|innerText|textContent)\s*\+?=[^=]|insertAdjacent|\.append\(")
_WRITES_CONSTANT = re.compile(r"""(?:innerHTML|innerText|textContent)\s*=\s*(["'])(.*?)\1(?=\s*[;)}]|\s*\n\s*\w)""")
_MARKUP = re.compile(r"<[^>]*>|&#?\w+;")
_LONGEST_LOADER = 4000  # characters of script; a longer one is a library
_MOST_BUTTONS = 2000


def adds_text_later(tree: Tree, document: Document) -> bool:
    """Whether a page has a "Load more" button, or a short script that writes on scrolling or into a shadow root."""
    if not (scripts := [node.text() for node in tree.programs]):
        return False
    loaders = (code for code in scripts if len(code) < _LONGEST_LOADER and _LOADS_LATE.search(code))
    return _has_load_more_button(tree, document) or any(map(_writes_text, loaders))


def _has_load_more_button(tree: Tree, document: Document) -> bool:
    """Whether a line of the page is such a label. A link with that text needs no browser, since it is followed."""
    if any(_BUTTON_TEXT.search(node.text(separator="\0")) for node in tree.every("button")[-_MOST_BUTTONS:]):
        return True
    labels = {match[1] for match in _LINE.finditer(f"\n{document.text}\n{document.side_text}\n".lower())}
    return bool(labels and labels.difference(*(link.text.lower().split("\n") for link in document.links)))


def _writes_text(code: str) -> bool:
    """Whether a script writes more than a button's icon or label, as a theme's script does on every page."""

    def unless_label(write: re.Match[str]) -> str:
        is_label = write[1] not in write[2] and write[2].isascii() and len(_MARKUP.sub(" ", write[2]).split()) < 2
        return "" if is_label else write[0]

    return bool(_WRITES_TEXT.search(_WRITES_CONSTANT.sub(unless_label, code)))
