"""Gathers a resource's links: one `Link` per URL, however often it is written."""

import re
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any

from engine.document import Link, LinkFlag
from engine.extract.strings import squeeze
from engine.urls import PLAIN_SEGMENT, is_plain, origin_of, resolve

MAX_LINKS = 50_000  # Readers gather one more than this, from which extraction can tell that some were left out.
MAX_ANCHOR_LENGTH = 300
MAX_ANCHORS_PER_LINK = 50

# Plain integers, because arithmetic on an IntFlag takes a microsecond.
MAIN = LinkFlag.MAIN.value
NOFOLLOW = LinkFlag.NOFOLLOW.value
UNFOLLOWED = (LinkFlag.NOFOLLOW | LinkFlag.UNFOLLOWED).value
_ONLY_IF_ALL = (LinkFlag.NOFOLLOW | LinkFlag.UNFOLLOWED | LinkFlag.EMBED).value

# Matches a link whose target is the same from every page of a folder, unlike `?page=2`.
_NAMES_A_PATH = re.compile(r"(?P<up>(?:\.\./)*)\w[^:]*$|(?:\./|(?P<from_root>/|https?://))\w")
_PLAIN_RELATIVE = re.compile(rf"(/|(?:\.\./)*+){PLAIN_SEGMENT}(?:/{PLAIN_SEGMENT})*+/?", re.ASCII)
_FOLDERS_ABOVE = 8  # whose URLs are kept at hand; a link that climbs higher is only resolved more slowly

_resolve = lru_cache(maxsize=30_000)(resolve)


def without_fragment(href: str) -> str:
    """Drop the fragment, unless it is an app's route such as `#/about`, which names a page of its own."""
    address, _, fragment = href.partition("#")
    return href if fragment.startswith(("/", "!")) else address


def links_from(rows: Iterable[tuple[Any, ...]]) -> list[Link]:
    """Links from plain tuples of all their fields. `Link(...)` takes three times as long, and a site has millions."""
    return list(map(partial(tuple.__new__, Link), rows))


def _folders(own: str) -> list[str]:
    """The URLs of a folder and of the nearest ones above it."""
    depth = max(own.count("/") - 2, 0)
    return [own.rsplit("/", climbed)[0] + "/" for climbed in range(min(depth, _FOLDERS_ABOVE) + 1)]


class Links:
    def __init__(self, url: str, base: str | None = None, encoding: str = "utf-8", *, follow_all: bool = False) -> None:
        """Start collecting a page's links. With `follow_all`, one that says nofollow counts as an ordinary one."""
        self._url, self._follow_all = url, follow_all
        self._base = (base and resolve(url, base, encoding)) or url
        address = self._base.partition("#")[0].partition("?")[0]
        self._folders, self._is_plain = _folders(address.rpartition("/")[0]), is_plain(address)
        self._root, self._encoding = origin_of(address) + "/", encoding
        self._resolved: dict[str, str | None] = {}
        self._flags: dict[str, int] = {}
        self._texts: dict[str, dict[str, None]] = {}

    def resolve(self, href: str) -> str | None:
        folders = self._folders
        if self._is_plain and (plain := _PLAIN_RELATIVE.fullmatch(href)) and (up := plain.end(1)) < 3 * len(folders):
            return (self._root if plain[1] == "/" else folders[up // 3]) + href[up:]
        href = without_fragment(href.strip())
        if not href:
            return None
        if not (path := _NAMES_A_PATH.match(href)):
            return _resolve(self._base, href, self._encoding)
        # A link is resolved from the folder that it climbs to. Many pages share that, so the cache hits more often.
        if path["from_root"]:
            return _resolve(self._root, href, self._encoding)
        climbed = min(len(path["up"] or "") // 3, len(folders) - 1)
        return _resolve(folders[climbed], href[3 * climbed :], self._encoding)

    def add(self, href: str, text: str = "", flags: int = 0) -> None:
        if href in self._resolved:
            url = self._resolved[href]
        else:
            url = self._resolved[href] = self.resolve(href) if len(self._flags) <= MAX_LINKS else None
        if url is None or url == self._url:
            return
        if self._follow_all and flags & UNFOLLOWED == UNFOLLOWED:
            flags &= ~UNFOLLOWED
        if (known := self._flags.get(url)) is None:
            self._flags[url] = flags
            self._texts[url] = {}
        elif known != flags:
            self._flags[url] = (known | flags) & ~_ONLY_IF_ALL | known & flags
        texts = self._texts[url]
        if text and not flags & NOFOLLOW and len(texts) < MAX_ANCHORS_PER_LINK and (text := squeeze(text)):
            texts[text[:MAX_ANCHOR_LENGTH]] = None

    def gathered(self) -> list[Link]:
        return links_from([(url, "\n".join(self._texts[url]), flags, None) for url, flags in self._flags.items()])
