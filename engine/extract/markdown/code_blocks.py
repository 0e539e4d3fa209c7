"""Reads the code and the language of a page's <pre> elements."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.tree import BREAK, Tree, ancestors, attribute

_NUMBER_COLUMNS = "td.linenos, td.gutter, td.rouge-gutter, td.lntd:first-child, td.hljs-ln-numbers, td.blob-num"
_NUMBERS = ':is(span, a)[class*="line" i], span.ln, span.lnt'
_LANGUAGE_CLASS = re.compile(r"(?:^|\s)(?:lang(?:uage)?-|highlight-(?:source-)?|brush:\s*|sourceCode\s+)([\w+#-]+)")
_NO_LANGUAGE = ("default", "none", "plain", "plaintext", "text")
_BREAK_AT_LINE_END = re.compile(f"{BREAK}*\n{BREAK}*")


def flatten_code(tree: Tree) -> None:
    """Leave each <pre> with nothing but its code, as one text, and with its language in `data-language`."""
    tree.cut([cell for cell in tree.body.css(_NUMBER_COLUMNS) if not re.search(r"[^\d\s\0]", cell.text())])
    for listing in tree.kept("pre"):
        if listing.mem_id in tree.cut_ids:
            continue  # it stood in another
        tree.cut(listing.css("button"))
        tree.cut([node for node in listing.css(_NUMBERS) if _is_line_number(node)])
        for line_break in listing.css("br"):
            line_break.insert_before("\n")
        lines = _BREAK_AT_LINE_END.sub("\n", listing.text()).strip(BREAK)
        code = re.sub(r"\A\s*\n", "", re.sub(f"{BREAK}+", "\n", lines).rstrip())
        listing.attrs["data-language"] = _language(listing)
        tree.cut(list(listing.iter(include_text=True)))
        listing.insert_child(code)


def _is_line_number(node: Node) -> bool:
    """Whether an element is a highlighter's line number. The class "line" marks a whole line, and doesn't count."""
    return node.text().strip().isdigit() and bool(re.search(r"(?i)\blnt?\b|line-?n[ou]", attribute(node, "class")))


def _language(listing: Node) -> str:
    """The language of a code block. Highlighters name it on the <code> inside, on the <pre>, or on a wrapper."""
    for node in filter(None, (listing.css_first("code"), listing, *islice(ancestors(listing), 3))):
        named = _LANGUAGE_CLASS.search(attribute(node, "class"))
        language = attribute(node, "data-language") or attribute(node, "data-lang") or (named[1] if named else "")
        if re.fullmatch(r"[\w+#.-]{1,30}", language):
            return "" if language.lower() in _NO_LANGUAGE else language.lower()
    return ""
