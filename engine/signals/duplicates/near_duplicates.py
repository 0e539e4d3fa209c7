"""Near-duplicates: which pages are copies of each other, and which of them is the original."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from engine.document import Document, Kind
from engine.model import Page
from engine.options import DAY
from engine.signals.duplicates import minhash
from engine.signals.duplicates.page_subject import Subject, differ, names, namesakes, subject
from engine.signals.templates.repeated_lines import Content
from engine.urls import fingerprint

COPY = 0.75  # the overlap of shingles that makes a copy; changing one word in fifty leaves about 0.87
NAMESAKE = 0.5  # enough for another site's page with the same topic, since its template adds text
DECLARED = 0.35  # enough for a page that names the other as its canonical
OTHER_LANGUAGE = 0.8  # another site may label a copy of a mixed text differently; a translation shares less
FEWEST_SHINGLES = 30  # shorter texts must be namesakes, or the same to the letter
FEWEST_FOR_NAMESAKES = 8
STUB, LONG_NAME = 0.3, 5  # enough for a shorter namesake whose name has this many words
EQUALLY = 0.15  # overlaps this close are the same, as far as a sketch can tell
SHORT = 1000  # shingles; a template blurs the sketch of a shorter text, so it is also filed under its names
SHORTEST_FILE = 100  # characters in distinct lines
LEADERS = 6  # each page under a band is compared with this many, so a crowded band costs no all-pairs work


@dataclass(frozen=True, slots=True)
class Likeness:
    """All that a page is compared by."""

    bands: list[int]
    exact: int  # a hash of the title and text; 0 if there is no text
    shingles: int
    subject: Subject
    sketch: bytes

    def pack(self) -> bytes:
        head = [self.bands, self.exact, self.shingles, [sorted(words) for words in self.subject]]
        return json.dumps(head, separators=(",", ":")).encode() + b"\n" + self.sketch

    @classmethod
    def unpack(cls, packed: bytes) -> "Likeness":
        head, _, sketched = packed.partition(b"\n")
        bands, exact, shingles, words = json.loads(head)
        return cls(bands, exact, shingles, Subject(*map(frozenset, words)), sketched)


@dataclass(frozen=True, slots=True)
class Candidate:
    page: Page
    likeness: Likeness
    authority: float

    @property
    def order(self) -> tuple[int, int]:
        """An order that doesn't depend on how the crawl went."""
        return self.page.key, self.page.site_id


def likeness(page: Page, document: Document, content: Content, groups: Iterable[str]) -> Likeness:
    """Bands are salted with who may find the page, so that no page is folded under one that its readers can't see."""
    # The tags of media say too little of them, and a file with a few words may be a scan with a stamp.
    telling = document.kind is Kind.PAGE or (document.kind is Kind.DOCUMENT and _has_own_words(content.core))
    sketched, shingles = minhash.sketch(content.core if telling else "")
    exact = fingerprint(f"{document.title}\n{document.text}") if telling and document.text else page.text_hash or 0
    labels = [b"url %d" % key for key in (page.key, page.canonical_key) if key is not None]
    if shingles >= FEWEST_SHINGLES:
        labels += minhash.bands(sketched)
    about = subject(document.title, content.headings, content.core, page.url)
    if about.topic and FEWEST_FOR_NAMESAKES <= shingles < SHORT:
        labels += [f"name {name}".encode() for name in names(document.title, content.headings)]
        labels.append(sketched)  # the same text, under whatever name
    if exact:
        labels.append(b"text %d" % exact)
    salt = repr(sorted(groups)).encode()
    bands = sorted({fingerprint(salt + label) >> 16 for label in labels})
    return Likeness(bands, exact, shingles, about, sketched)


def _has_own_words(text: str) -> bool:
    return sum(map(len, set(text[:20_000].split("\n")))) >= SHORTEST_FILE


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
    members = sorted((candidates[page_id] for page_id in bucket if page_id in candidates), key=lambda one: one.order)
    named = {member.page.key: member for member in reversed(members)}
    first_with: dict[object, Candidate] = {}
    for place, member in enumerate(members):
        others = members[: min(place, LEADERS)]
        others += [
            first_with.setdefault(words, member) for words in (member.likeness.subject.topic, member.likeness.exact)
        ]
        others += [named[key] for key in (member.page.key, member.page.canonical_key) if key in named]
        for other in others:
            if other is not member:
                yield (other.page.id, member.page.id) if other.order < member.order else (member.page.id, other.page.id)


def _strength(one: Candidate, other: Candidate) -> float:
    """0 for pages that are not copies, their overlap for near-duplicates, and 1 or more for certain ones."""
    a, b = one.likeness, other.likeness
    if one.page.key == other.page.key or (a.exact and a.exact == b.exact):
        return 2.0
    same_site = one.page.site_id == other.page.site_id
    translated = one.page.language and other.page.language and one.page.language != other.page.language
    declared = _declares(one.page, other.page) or _declares(other.page, one.page)
    if (translated and same_site) or differ(a.subject, b.subject, same_site=same_site and not declared):
        return 0.0
    overlap = minhash.overlap(a.sketch, b.sketch)
    if translated and overlap < OTHER_LANGUAGE:
        return 0.0
    if declared and overlap >= (COPY if differ(a.subject, b.subject, same_site=same_site) else DECLARED):
        return 1 + overlap
    return min(overlap, 0.999) if overlap >= _bar(a, b, same_site) else 0.0


def _bar(a: Likeness, b: Likeness, same_site: bool) -> float:
    """The overlap that makes two pages copies."""
    shingles = min(a.shingles, b.shingles)
    if same_site or shingles < FEWEST_FOR_NAMESAKES or not namesakes(a.subject, b.subject):
        return COPY if shingles >= FEWEST_SHINGLES else math.inf
    # One changed word spoils a third of a stub's shingles, and there a long name is most of the evidence.
    long_name = len(a.subject.title & b.subject.title & (a.subject.topic | b.subject.topic)) >= LONG_NAME
    return STUB if shingles < FEWEST_SHINGLES and long_name else NAMESAKE


def _declares(page: Page, original: Page) -> bool:
    # A template that names the home page as every page's canonical is a common mistake.
    return page.canonical_key == original.key and original.depth > 0 and original.url.split("/", 3)[3] != ""


def _may_join(some: Sequence[Candidate], others: Sequence[Candidate], matched: Candidate, strength: float) -> bool:
    """Keeps a page that resembles two different pages from joining them up. `matched` is one of `some`."""
    if strength >= 1:
        return True
    # The lower bar for another site's namesake must not bring together two pages of one site.
    if strength < COPY:
        sites = {one.page.site_id for one in others}
        siblings = [one for one in some if one.page.site_id in sites]
        if siblings and not (len(others) == 1 and _copied_alike(matched, [*others, *siblings], strength)):
            return False
    ours, theirs = ({(one.likeness.subject, one.page.site_id) for one in side[:50]} for side in (some, others))
    return not any(differ(a, b, same_site=site_a == site_b, alike=True) for a, site_a in ours for b, site_b in theirs)


def _copied_alike(source: Candidate, later: Iterable[Candidate], overlap: float) -> bool:
    """Whether these pages came after the source, and are all as close to it: one template blurs each copy alike."""
    return all(
        one.page.first_seen > source.page.first_seen
        and abs(minhash.overlap(one.likeness.sketch, source.likeness.sketch) - overlap) < EQUALLY
        for one in later
    )


def original(members: Sequence[Candidate], crawl_ends: Callable[[int], Sequence[float]]) -> Candidate:
    """The page that the others name as canonical, else the earliest seen, else the one with most authority.

    Pages that one crawl found count as seen together, since their order within it is chance.
    """
    named = {one.page.canonical_key for one in members if one.page.canonical_key != one.page.key}
    members = [one for one in members if one.page.key in named] or members
    members = [one for one in members if one.page.canonical_key in (None, one.page.key)] or members
    first = min((one.page for one in members), key=lambda page: page.first_seen)
    together = min([first.first_seen + DAY, *(end for end in crawl_ends(first.site_id) if end >= first.first_seen)])
    earliest = (one for one in members if one.page.first_seen <= together)
    return min(earliest, key=_precedence)


def _precedence(one: Candidate) -> tuple[bool, float, int, str, int]:
    page = one.page
    # A page that has not been translated yet is a copy of the one that is filed under its language.
    at_home = page.language and re.search(rf"/{re.escape(page.language[:2])}([-_]\w+)?[/.]", page.url)
    return not at_home, -one.authority, len(page.url), page.url, page.site_id
