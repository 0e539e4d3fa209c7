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
    titles: dict[Hashable, set[int]] = defaultdict(set)  # as hashes, which take far less memory
    endings: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for member in members:
        if member.title:
            title, own_endings = hash(member.title), list(_endings(member.title))
            for part in (None, (member.language, version_like_folders(member.url))):
                if title not in titles[part]:
                    titles[part].add(title)
                    for ending in own_endings:
                        endings[part][ending] += 1
    # A home page's title is often the site's name alone, so half is enough.
    counts = ((ending, count, len(titles[part])) for part in endings for ending, count in endings[part].items())
    return sorted({ending for ending, count, among in counts if count > 1 and 2 * count >= among})


def without_suffix(title: str, suffixes: Collection[str]) -> str:
    """Takes off the longest of the suffixes, unless nothing else would be left."""
    return next((title.removesuffix(ending) for ending in _endings(title) if ending in suffixes), title)


def _endings(title: str) -> Iterator[str]:
    """The endings of a title that begin at a separator, the longest first, each with its separator."""
    return (title[found.start() :] for found in _SEPARATOR.finditer(title) if found.start())
