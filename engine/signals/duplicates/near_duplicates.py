"""Near-duplicates: which pages are copies of each other, and which of them is the original."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from engine.model import Page
from engine.options import DAY
from engine.signals.duplicates.page_subject import differ, have_same_name
from engine.signals.duplicates.signature import FEWEST_FOR_SAME_NAME, FEWEST_SHINGLES, Signature
from engine.text import minhash

# The overlap of shingles that makes two pages copies.
COPY = 0.75  # in general; changing one word in fifty leaves about 0.87
SAME_NAME = 0.5  # for pages of the same name on two sites, since each site's template adds text
DECLARED = 0.35  # where one names the other as its canonical
OTHER_LANGUAGE = 0.8  # where two sites label them with different languages; a translation shares less
STUB, LONG_NAME = 0.3, 5  # for very short pages on two sites that share a name of this many words

MINHASH_ERROR = 0.15  # estimated overlaps this close may be equal
COMPARED_PER_BAND = 6  # each page is compared with this many of a band's pages, and not with all


@dataclass(frozen=True, slots=True)
class Candidate:
    page: Page
    signature: Signature
    authority: float

    @property
    def order(self) -> tuple[int, int]:
        """An order that doesn't depend on how the crawl went."""
        return self.page.key, self.page.site_id


def group(candidates: Mapping[int, Candidate], buckets: Iterable[Sequence[int]]) -> list[list[Candidate]]:
    """Groups of two or more copies, found among the pages that share a bucket."""
    pairs = {pair for bucket in {frozenset(bucket) for bucket in buckets} for pair in _pairs(bucket, candidates)}
    matches = [
        (-strength, candidates[one].order, candidates[other].order, one, other)
        for one, other in pairs
        if (strength := _strength(candidates[one], candidates[other]))
    ]
    groups = {page_id: [candidates[page_id]] for match in matches for page_id in match[3:]}
    for strength, _, _, one, other in sorted(matches):
        large, small = sorted((groups[one], groups[other]), key=len, reverse=True)
        matched = candidates[one if groups[one] is large else other]
        if large is not small and _may_join(large, small, matched, -strength):
            large += small
            groups.update((member.page.id, large) for member in small)
    return [members for page_id, members in groups.items() if len(members) > 1 and members[0].page.id == page_id]


def _pairs(bucket: Iterable[int], candidates: Mapping[int, Candidate]) -> Iterator[tuple[int, int]]:
    """The pairs of one band's pages that are worth comparing. Their number is linear in the size of the band."""
    members = sorted((candidates[page_id] for page_id in bucket if page_id in candidates), key=lambda one: one.order)
    named = {member.page.key: member for member in reversed(members)}
    first_with: dict[object, Candidate] = {}
    for place, member in enumerate(members):
        others = members[: min(place, COMPARED_PER_BAND)]
        signature = member.signature
        keys = (signature.subject.topic, signature.exact, frozenset(signature.attributes.items()))
        others += [first_with.setdefault(key, member) for key in keys]
        others += [named[key] for key in (member.page.key, member.page.canonical_key) if key in named]
        for other in others:
            if other is not member:
                yield (other.page.id, member.page.id) if other.order < member.order else (member.page.id, other.page.id)


def _strength(one: Candidate, other: Candidate) -> float:
    """0 for pages that are not copies, their overlap for near-duplicates, and 1 or more for certain ones."""
    a, b = one.signature, other.signature
    if one.page.key == other.page.key:
        return 2.0
    same_site = one.page.site_id == other.page.site_id
    declared = _declares(one.page, other.page) or _declares(other.page, one.page)
    if same_site and not declared and a.is_other_thing_than(b):
        return 0.0
    if a.exact and a.exact == b.exact:
        return 2.0
    translated = one.page.language and other.page.language and one.page.language != other.page.language
    if (translated and same_site) or differ(a.subject, b.subject, same_site=same_site and not declared):
        return 0.0
    overlap = minhash.overlap(a.sketch, b.sketch)
    if translated and overlap < OTHER_LANGUAGE:
        return 0.0
    if declared and overlap >= (COPY if differ(a.subject, b.subject, same_site=same_site) else DECLARED):
        return 1 + overlap
    return min(overlap, 0.999) if overlap >= _needed_overlap(a, b, same_site) else 0.0


def _needed_overlap(a: Signature, b: Signature, same_site: bool) -> float:
    """The overlap that makes two pages copies."""
    shingles = min(a.shingles, b.shingles)
    if same_site or shingles < FEWEST_FOR_SAME_NAME or not have_same_name(a.subject, b.subject):
        return COPY if shingles >= FEWEST_SHINGLES else math.inf
    # One changed word spoils a third of a stub's shingles, and there a long name is most of the evidence.
    long_name = len(a.subject.title & b.subject.title & (a.subject.topic | b.subject.topic)) >= LONG_NAME
    return STUB if shingles < FEWEST_SHINGLES and long_name else SAME_NAME


def _declares(page: Page, original: Page) -> bool:
    # A template that names the home page as every page's canonical is a common mistake.
    return page.canonical_key == original.key and original.depth > 0 and original.url.split("/", 3)[3] != ""


def _may_join(some: Sequence[Candidate], others: Sequence[Candidate], matched: Candidate, strength: float) -> bool:
    """Whether two groups of duplicates may merge. `matched` is the page of `some` that resembles the other group.

    This stops one page that resembles two different pages from joining them.
    """
    if strength >= 1:
        return True
    # Pages with the same name on two sites need less overlap. That must not join two pages of one site.
    if strength < COPY:
        sites = {one.page.site_id for one in others}
        siblings = [one for one in some if one.page.site_id in sites]
        if siblings and not (len(others) == 1 and _copied_alike(matched, [*others, *siblings], strength)):
            return False
    if any(_are_different_things(one, other) for one in some[:10] for other in others[:10]):
        return False
    ours, theirs = ({(one.signature.subject, one.page.site_id) for one in side[:50]} for side in (some, others))
    return not any(differ(a, b, same_site=site_a == site_b, alike=True) for a, site_a in ours for b, site_b in theirs)


def _are_different_things(one: Candidate, other: Candidate) -> bool:
    """Whether two similar pages describe different things.

    Never true for pages with a canonical: they may be variants of one product that the site wants shown once.
    """
    independent = all(page.canonical_key in (None, page.key) for page in (one.page, other.page))
    same_site = one.page.site_id == other.page.site_id
    return independent and same_site and one.signature.is_other_thing_than(other.signature)


def _copied_alike(source: Candidate, later: Iterable[Candidate], overlap: float) -> bool:
    """Whether these pages were all found after the source and resemble it equally, as copies in one template do."""
    return all(
        one.page.first_seen > source.page.first_seen
        and abs(minhash.overlap(one.signature.sketch, source.signature.sketch) - overlap) < MINHASH_ERROR
        for one in later
    )


def original(members: Sequence[Candidate], crawl_ends: Callable[[int], Sequence[float]]) -> Candidate:
    """Of the pages that answer: the one named as canonical, else the earliest seen, else the one with most authority.

    Pages that one crawl found count as seen together, since their order within it is chance.
    """
    named = {one.page.canonical_key for one in members if one.page.canonical_key != one.page.key}
    members = [one for one in members if not one.page.failures] or members
    members = [one for one in members if one.page.key in named] or members
    members = [one for one in members if one.page.canonical_key in (None, one.page.key)] or members
    first = min((one.page for one in members), key=lambda page: page.first_seen)
    together = min([first.first_seen + DAY, *(end for end in crawl_ends(first.site_id) if end >= first.first_seen)])
    earliest = (one for one in members if one.page.first_seen <= together)
    return min(earliest, key=_precedence)


def _precedence(one: Candidate) -> tuple[bool, float, int, str, int]:
    page = one.page
    # A page that has not been translated yet is a copy of the one that is filed under its language.
    in_own_language = page.language and re.search(rf"/{re.escape(page.language[:2])}([-_]\w+)?[/.]", page.url)
    return not in_own_language, -one.authority, len(page.url), page.url, page.site_id
