"""Recognises folder names that may be versions, such as v2 or latest, and orders versions by how current they are."""

import re
from collections.abc import Iterable
from functools import lru_cache

CURRENT = ("latest", "stable", "current")  # the most current first
UNRELEASED = ("next", "dev", "devel", "development", "main", "master", "nightly", "unstable", "beta", "edge", "trunk")

_NUMBERED = re.compile(
    r"(?:v|version-|release-)?(?P<number>[0-9]{1,9}(?:\.(?:[0-9]{1,9}|x)){0,3})"
    r"(?P<preview>[-.]?(?:alpha|beta|rc|dev|pre|a|b)[-.]?[0-9]{0,4})?"
)
_ANY_PATCH = 10**9  # the x of 2.x


def is_numbered(name: str) -> bool:
    """Whether a lower-case name is like v2, 1.10 or 3.x. A bare number is not: most are pages, dates or ids."""
    return bool((parts := _NUMBERED.fullmatch(name)) and (not name[0].isdigit() or "." in parts["number"]))


def is_bare_number(name: str) -> bool:
    return len(name) <= 2 and name.isascii() and name.isdigit() and name[0] != "0"


def is_version_like(name: str) -> bool:
    return name in CURRENT or name in UNRELEASED or is_numbered(name)


def version_like_folders(url: str) -> tuple[str, ...]:
    return _version_like_parts(url.partition("#")[0].partition("?")[0].rpartition("/")[0])


@lru_cache(maxsize=1000)
def _version_like_parts(folder_url: str) -> tuple[str, ...]:
    return tuple(filter(is_version_like, folder_url.lower().split("/")[3:]))


def spellings(name: str) -> set[str]:
    """The name, and for a numbered version also its number with and without a v."""
    parts = _NUMBERED.fullmatch(name.lower())
    number = parts["number"] + (parts["preview"] or "") if parts else None
    return {name, number, f"v{number}"} if number else {name}


def currency(names: Iterable[str]) -> tuple[int, ...]:
    """Higher for a more current version: latest, stable, one with no name, the highest release, then previews."""
    return max((_currency(name.lower()) for name in names), default=_currency("current"))


def _currency(name: str) -> tuple[int, ...]:
    if name in CURRENT:
        return (4, -CURRENT.index(name))
    if parts := _NUMBERED.fullmatch(name):
        numbers = (_ANY_PATCH if part == "x" else int(part) for part in parts["number"].split("."))
        return (2 if parts["preview"] else 3, *numbers)
    return (0,) if name in UNRELEASED else (1, *map(int, re.findall(r"[0-9]{1,9}", name)))
