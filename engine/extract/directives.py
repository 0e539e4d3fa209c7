"""What a page or its headers ask of a search engine: robots directives and the canonical URL."""

import re
import time
from collections.abc import Collection, Iterable, Iterator

from engine.document import Document, Kind, Link, LinkFlag, Resource
from engine.extract.dates import parse_time
from engine.extract.links import UNFOLLOWED
from engine.urls import resolve

AGENT = "orbweave"

_TAKE_A_VALUE = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_AGENT_PREFIX = re.compile(r"\s*([a-z*][\w.-]*)\s*:(.*)")
_NO_SNIPPET_LENGTH = re.compile(r"max-snippet\s*:\s*0\b")
_UNAVAILABLE_AFTER = re.compile(r"unavailable_after\s*:\s*((?:[a-z]+,)?[^,;]+)")
_HEADER_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_REL_CANONICAL = re.compile(r""";\s*rel\s*=\s*(["'][^"']*)?\bcanonical\b""", re.IGNORECASE)


def obey(document: Document, directives: Iterable[str], ignored: Collection[str]) -> None:
    """Apply lists such as "noindex, nofollow", but for the directives that the site ignores. The strictest wins."""
    if not (written := _NO_SNIPPET_LENGTH.sub("nosnippet", ",".join(directives).lower())):
        return
    # Drop the directives that have a value, so that "max-image-preview: none" is not read as "none".
    words = set(re.split(r"[\s,;]+", re.sub(r":\s*[\w-]+", "", written)))
    if "none" in words:
        words |= {"noindex", "nofollow"}
    words -= set(ignored)
    document.noindex |= "noindex" in words
    deadlines = [parse_time(date.upper()) for date in _UNAVAILABLE_AFTER.findall(written) if "noindex" not in ignored]
    if deadline := min(filter(None, [document.unavailable_after, *deadlines]), default=None):
        document.unavailable_after = deadline
        document.noindex |= deadline <= time.time()
    document.noarchive |= not words.isdisjoint(("noarchive", "nocache"))
    document.nosnippet |= "nosnippet" in words
    # Servers put one header on everything they send, and a sitemap exists only to be followed.
    if "nofollow" in words and document.kind != Kind.LISTING:
        document.links = [
            link if link.flags & LinkFlag.REDIRECT else Link(link.url, "", link.flags | UNFOLLOWED)
            for link in document.links
        ]


def obey_headers(document: Document, resource: Resource) -> None:
    if not document.canonical and (canonical := _canonical(resource)):
        document.canonical = canonical
        if canonical != resource.url:
            known = {link.url: link for link in document.links}
            link = known.get(canonical, Link(canonical))
            known[canonical] = link._replace(flags=link.flags | LinkFlag.CANONICAL.value)
            document.links = list(known.values())
    if header := resource.headers.get("x-robots-tag"):
        obey(document, _meant_for_us(header), resource.ignore)


def _meant_for_us(header: str) -> Iterator[str]:
    """The directives of an X-Robots-Tag header that apply to Orbweave. A bot's name applies to the rest of its line."""
    for line in header.lower().splitlines():
        agent = AGENT
        for directive in line.split(","):
            if (prefixed := _AGENT_PREFIX.match(directive)) and prefixed[1] not in _TAKE_A_VALUE:
                agent, directive = prefixed.groups()
            if agent in (AGENT, "*", "robots"):
                yield directive


def _canonical(resource: Resource) -> str | None:
    for href, parameters in _HEADER_LINK.findall(resource.headers.get("link", "")):
        if _REL_CANONICAL.search(parameters):
            return resolve(resource.url, href)
    return None
