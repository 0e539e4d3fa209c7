"""A page as it stands in a mirror: in UTF-8, with no script, and with every link leading somewhere."""

import re
from collections.abc import Callable
from functools import cache

from selectolax.lexbor import LexborHTMLParser

from engine.urls import resolve

# A page opened from disk has more rights than it had on the web. This also stops handlers and javascript: links.
_HEAD = """<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="script-src 'none'">"""
_REPLACED = (
    "script, base, meta[charset], meta[http-equiv='content-type' i], meta[http-equiv='content-security-policy' i]"
)
_URL_ATTRIBUTES = frozenset({"href", "src", "poster", "data", "action", "formaction", "background", "xlink:href"})
_CANDIDATE = re.compile(r"(?P<before>[\s,]*)(?P<url>\S*[^\s,])(?P<after>,|[^,]*)")
_CSS_URL = re.compile(r"""(?P<before>url\(\s*["']?|@import\s*["'])(?P<url>[^"')\s]+)(?P<after>)""", re.IGNORECASE)
_REFRESH = re.compile(r"""(?P<before>^[\s\d.]*[;,]\s*(?:url\s*=\s*)?["']?)(?P<url>[^"']+)(?P<after>)""", re.IGNORECASE)


def rewrite(html: str, url: str, encoding: str, locate: Callable[[str], str]) -> bytes:
    """Rewrite a page for the mirror. `locate` gives the link to write for a resolved URL."""
    tree = LexborHTMLParser(html)
    declared = tree.css_first("base[href]")
    base = (declared and resolve(url, declared.attributes["href"] or "", encoding)) or url
    for node in reversed(tree.css(_REPLACED)):
        node.decompose()

    @cache
    def place(address: str) -> str | None:
        target = resolve(base, address, encoding)
        return target and locate(target)

    def relink(written: str) -> str:
        address, mark, fragment = written.strip().partition("#")
        if fragment.startswith(("/", "!")):
            address, mark, fragment = written, "", ""
        link = place(address) if address or base != url else None
        return link + mark + fragment if link else written

    _relink_tree(tree, relink)
    assert tree.head, "the parser adds what a page leaves out"
    for meta in reversed(LexborHTMLParser(_HEAD).css("meta")):
        if tree.head.first_child:
            tree.head.first_child.insert_before(meta)
        else:
            tree.head.insert_child(meta)
    # Browsers look for a charset only in the first kilobyte, which a licence comment may fill. A BOM always counts.
    return (tree.html or "").encode("utf-8-sig", "replace")


def _relink_tree(tree: LexborHTMLParser, relink: Callable[[str], str]) -> None:
    def within(pattern: re.Pattern[str], text: str) -> str:
        return pattern.sub(lambda found: found["before"] + relink(found["url"]) + found["after"], text)

    for node in tree.css("*"):
        attributes = node.attributes
        for name, value in attributes.items():
            if value and name in _URL_ATTRIBUTES:
                node.attrs[name] = relink(value)
            elif value and name in ("srcset", "style"):
                node.attrs[name] = within(_CANDIDATE if name == "srcset" else _CSS_URL, value)
            elif value and name == "content" and (attributes.get("http-equiv") or "").lower() == "refresh":
                node.attrs[name] = within(_REFRESH, value)
    for style in tree.css("style"):
        if style.first_child:
            style.first_child.replace_with(within(_CSS_URL, style.first_child.text()))
