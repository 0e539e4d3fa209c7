"""Reads a manual's own keyword index. Each entry gives a query, and a page that the authors say answers it."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import html

Entries = Iterator[tuple[str, str]]

# Sphinx writes "apop() (poplib.POP3 method)" or "AnyStr (in module typing)". A searcher types only the names.
_SPHINX_NOTE = re.compile(r"\(([^()]*)\)")
_SPHINX_WORDS = re.compile(
    r"^(?:class )?in (?:module )?|^(?:built-in|C) \w+$|^module$| ?\b(?:(?:class |static )?method|attribute|property)$"
)
_BOOKMARK = re.compile(r'url:"([^"?#]+)[^"]*",.*?text:"(.*)"')


def docbook(site: Path) -> Entries:
    """An entry and its subentry make one query. Entries that only say "see" another have no page."""
    for term in html.parse(site / "bookindex.html").iter("dt"):
        parents = [group.getprevious() for group in term.iterancestors("dd")]
        query = " ".join((one.text or "").strip().rstrip(",") for one in [*reversed(parents), term])
        for link in term.find_class("indexterm"):
            yield query, link.get("href")


def sphinx(site: Path) -> Entries:
    for item in html.parse(site / "genindex-all.html").xpath("//table[contains(@class, 'indextable')]//li"):
        # A parent's note, such as "(array.array method)", is about its own link and not its subentries.
        parents = [_SPHINX_NOTE.sub("", _label(parent)) for parent in item.iterancestors("li")]
        own = _SPHINX_NOTE.sub(lambda note: _SPHINX_WORDS.sub("", note[1]), _label(item))
        for link in item.findall("a"):
            yield " ".join([*parents, own]), link.get("href")


def libreoffice(site: Path) -> Entries:
    for index in sorted(site.glob("*/bookmarks.js")):
        for path, text in _BOOKMARK.findall(index.read_text("utf-8")):
            yield re.sub(r"--|[,;，；]", " ", text), path


def _label(item: html.HtmlElement) -> str:
    return str((item.text or "").strip() or item.xpath("string(a[1])"))
