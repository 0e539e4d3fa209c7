"""Fingerprints that tell when two links lead to one page, and when two pages have the same content."""

import re
from functools import lru_cache

from engine.crawl.admission import EMBED, REDIRECT, UNFOLLOWED
from engine.document import Document, Kind, Link, LinkFlag, Resource
from engine.model import Fetched, Redirected, Visit
from engine.urls import fingerprint, url_key

# When a page's links to one URL are merged, the result has these flags only if every link has them.
_RESTRICTIONS = EMBED | UNFOLLOWED | int(LinkFlag.NOFOLLOW)
_SHOWN = EMBED | int(LinkFlag.MAIN)
# Times, dates, durations and long random ids, which a footer may change with every request.
_VOLATILE = re.compile(r"\d+(:\d\d)+|\d{4}-\d\d-\d\d|\d[\d.]* ?m?s(ec\w*)?\b|\b[\da-f-]{16,}\b")
_LONGEST_KNOWN_LINE = 1000
# These follow from where a page stands, so they may differ between two addresses of the same page.
_FIELDS_OF_THE_ADDRESS = ("breadcrumb", "image")


def text_fingerprint(document: Document, resource: Resource) -> int | None:
    """A hash that is equal for exact duplicates. It is None if there is no text, as in a frameset.

    A page's pictures count, since they may be all that it has. A file is the same only byte for byte: two photos may
    have the same tags, and two scans the same stamp.
    """
    if not document.text:
        return None
    if document.kind is not Kind.PAGE:
        return fingerprint(f"{fingerprint(resource.body)} {resource.size} {document.title}\n{document.text}")
    shown = [
        (link.url.partition("?")[0].rpartition("/")[2], link.text)
        for link in document.links
        if link.flags & _SHOWN == _SHOWN
    ]
    return fingerprint(f"{shown}\n{document.title}\n{document.text}")


def side_fingerprint(document: Document) -> int | None:
    """A hash of the fields, and of the text outside the main text. Exact duplicates must share it too.

    It is kept apart from `text_fingerprint`, so that a rotating advertisement does not count as a change of the page.
    """
    text = "\n".join(filter(None, [document.side_text, document.hidden_text, document.nosnippet_text]))
    fields = sorted(
        (name, repr(value)) for name, value in document.fields.items() if name not in _FIELDS_OF_THE_ADDRESS
    )
    lines = [_known_line(line) if len(line) <= _LONGEST_KNOWN_LINE else _steady(line) for line in text.split("\n")]
    return fingerprint("\n".join(lines) + (repr(fields) if fields else "")) if text or fields else None


def _steady(line: str) -> str:
    return _VOLATILE.sub("", line)


_known_line = lru_cache(maxsize=5000)(_steady)  # the pattern is slow, and a site's menus repeat on every page


def links_by_identity(visit: Visit) -> dict[int, Link]:
    """One link for each other page that a visit leads to."""
    merged: dict[int, Link] = {}
    for link in _links(visit):
        key = url_key(link.url)
        merged[key] = _merge(merged[key], link) if key in merged else link
    merged.pop(visit.page.key, None)
    return merged


def _links(visit: Visit) -> list[Link]:
    match visit.outcome:
        case Redirected(url):
            return [Link(url, flags=REDIRECT)]
        case Fetched(document=document) if not document.not_found:
            return [*document.links, Link(document.refresh, flags=REDIRECT)] if document.refresh else document.links
    return []


def _merge(first: Link, second: Link) -> Link:
    flags = ((first.flags | second.flags) & ~_RESTRICTIONS) | (first.flags & second.flags)
    texts = dict.fromkeys(filter(None, [*first.text.split("\n"), *second.text.split("\n")]))
    return Link(first.url, "\n".join(texts), flags, first.modified or second.modified)
