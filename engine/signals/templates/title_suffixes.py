"""The endings that a site repeats in its titles, such as " | Acme Docs". Results show titles without them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator

from engine.store.signals.templates import Member
from engine.version_names import version_like_folders

# Chinese and Japanese sites put no spaces around their separators.
_SEPARATOR = re.compile(
    r"\s+(?:[-–—·•»«/~]+|::)\s+|\s*[|｜]\s*|(?<=[\u3040-\u9fff])[-_－—]+|[-_－—]+(?=[\u3040-\u9fff])"
)


def find_suffixes(members: Iterable[Member]) -> list[str]:
    """The endings that most titles have, in the whole site or in one of its versions or languages.

    An ending of fewer pages, such as a colour or a section's name, may be what tells two results apart.
    """
    parts: dict[Hashable, list[str]] = defaultdict(list)
    for member in members:
        if member.title:
            for part in (None, (member.language, version_like_folders(member.url))):
                parts[part].append(member.title)
    return sorted({suffix for titles in parts.values() for suffix in _common_suffixes(titles)})


def without_suffix(title: str, suffixes: Collection[str]) -> str:
    """Takes off the longest of the suffixes, unless nothing else would be left."""
    return next((title.removesuffix(ending) for ending in _endings(title) if ending in suffixes), title)


def _common_suffixes(titles: list[str]) -> Iterator[str]:
    distinct = set(titles)
    counts = Counter(ending for title in distinct for ending in _endings(title))
    # A home page's title is often the site's name alone, so half is enough.
    return (ending for ending, count in counts.items() if count > 1 and 2 * count >= len(distinct))


def _endings(title: str) -> Iterator[str]:
    """The endings of a title that begin at a separator, the longest first, each with its separator."""
    return (title[found.start() :] for found in _SEPARATOR.finditer(title) if found.start())
