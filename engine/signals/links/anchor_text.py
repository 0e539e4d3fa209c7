"""Anchor text: what other pages call a page."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from engine.document import LinkFlag
from engine.model import Site

MOST_REPEATS = 3
MOST_TEXTS = 1000
SITEWIDE_LINKS = 10  # fewer links than this are never one link repeated across a site

_MAIN, _EMBED = int(LinkFlag.MAIN), int(LinkFlag.EMBED)


@dataclass(frozen=True, slots=True)
class Anchors:
    texts: list[str]  # each as often as it counts, the commonest first
    inlinks: int
    caption: str  # the commonest alt text or caption of an embedded file


def may_describe(source: Site | None, target: Site | None) -> bool:
    """Whether all who can find the target site's pages can also find the pages that link to them."""
    return source is not None and target is not None and (source.public or set(target.groups) <= set(source.groups))


def gather(links: Iterable[tuple[int, int, str, int]], *, sitewide: bool) -> Anchors:
    """Sum up links, given as the linking site, the flags, the texts and the number of pages that link like that.

    `sitewide` says that most pages of some site link to this one. A text that many of them share then counts once.
    """
    texts: Counter[str] = Counter()
    captions: Counter[str] = Counter()
    repeated: set[tuple[int, str]] = set()
    repeating: dict[int, int] = {}
    inlinks = 0
    for site_id, flags, text, count in links:
        lines = [line for line in text.split("\n") if line]
        if flags & _MAIN and not (sitewide and count >= SITEWIDE_LINKS):
            inlinks += count
            for line in lines:
                texts[line] += count
        else:
            # A repeated link in the main text counts as two, since it may be a real recommendation.
            repeating[site_id] = max(repeating.get(site_id, 1), 2 if flags & _MAIN else 1)
            repeated.update((site_id, line) for line in lines)
        if flags & _EMBED and lines:
            captions[lines[0]] += count
    for _, line in repeated:
        texts[line] += 1
    counted = [text for text in _commonest(texts)[:MOST_TEXTS] for _ in range(min(texts[text], MOST_REPEATS))]
    return Anchors(counted, inlinks + sum(repeating.values()), _commonest(captions)[0] if captions else "")


def _commonest(counts: Counter[str]) -> list[str]:
    # Counts past the cap don't order the texts, so that one more link to a popular page changes nothing.
    return sorted(counts, key=lambda text: (-min(counts[text], MOST_REPEATS), text))
