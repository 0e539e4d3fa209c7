"""Detects crawler traps: endless URL spaces such as calendars, session ids and folders that contain themselves.

A link that looks like part of a trap is counted in a *family* of similar links, and each family has a budget of URLs.
Most families are keyed by the words of the page that holds the link. Pages with different words therefore never
share a budget, and a large real site is not cut.
"""

import calendar
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from engine.crawl.query_parameters import PAGING, arrangement, selection
from engine.document import Document
from engine.model import Page, Reason
from engine.urls import fingerprint

MOST_REPEATS = 3
MOST_SEGMENTS = 50
LEAST_PARENTS = 5  # one hub may link to any number of pages
SAMPLE = 100  # how many of a family's pages tell whether it is real
FAR_DEPTH = 20  # dated pages this far from the start are reached by paging through a calendar or an archive

_RANDOM = re.compile(r"(?=[a-z]*\d)[a-z\d]{8,}", re.I)
_DATE = re.compile(
    r"(?<!\d)((?:1[89]|2\d)\d\d)(?:[-/_]\d\d?|[01]\d[0-3]\d)(?!\d)|\b(?:year|y)=(\d+)|\b(?:month|date|day|week)="
)
_FOLDER_TITLE = re.compile(r"(Index of|Directory listing for) /")
_MOST_NUMBERED_FOLDERS = 4  # year, month, day and hour
_RANDOMLY_NAMED = "pages with random names and nothing new"
_WORD = re.compile(r"[a-z\d]+|[^\W\d_a-z]+")
_NUMBERED = re.compile(r"(?<![a-z])[a-z]*+\d[a-z\d]*", re.I)
_REQUEST_ID = re.compile(r"\b(?=[a-f-]*\d)[a-f\d][a-f\d-]{7,}\b")
_CALENDAR_WORDS = {
    name.lower()
    for names in (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
    for name in names
}


class Family(NamedTuple):
    key: int
    budget: int
    description: str
    provisional: bool = False  # trap_review may let its cut URLs in, since bare lists can lead to real pages
    words: frozenset[str] = frozenset()  # of the linking page; one that is new to the family renews its budget


def endless_path(url: str) -> str | None:
    """Why a URL is a trap by its path alone, or None."""
    segments = _segments(url)
    if len(segments) > MOST_SEGMENTS:
        return f"its path has more than {MOST_SEGMENTS} parts"
    if len(segments) - len(set(segments)) >= MOST_REPEATS:
        segment, count = Counter(segments).most_common(1)[0]
        if count > MOST_REPEATS and not segment.isdigit():
            return f"its path repeats /{segment[:80]}/ {count} times"
    return None


def has_real_content(sample: Iterable[tuple[str, Document]]) -> bool:
    """Whether a third of a full sample of pages each have a word that no earlier page of the sample has."""
    known: set[str] = set()
    novel = 0
    for url, document in sample:
        words = {word for word in _own_words(url, document) if not _NUMBERED.fullmatch(word)}
        novel += not words <= known
        known |= words
    return novel * 3 >= SAMPLE


class Parent:
    """A page whose new links are being checked for crawler traps."""

    def __init__(self, page: Page, document: Document) -> None:
        self.page, self._document = page, document
        self._segments, self._values = _segments(page.url), _values(page.url)
        self._lists_folder = bool(_FOLDER_TITLE.match(document.title))

    def family_of(self, url: str) -> Family | None:
        """The family that a link counts in, or None where it doesn't look like a trap."""
        if self._lists_folder and self._is_folder_entry(url):
            return None
        rules = (self._rearranged, self._dated, self._with_new_session, self._deeper, self._renumbered, self._renamed)
        return next(filter(None, (rule(url) for rule in rules)), None)

    def _is_folder_entry(self, url: str) -> bool:
        """Whether a link of a directory listing can't loop: it leads to a file, or to a folder named by a number."""
        segments = _segments(url)
        if "?" in url or segments[:-1] != self._segments or not segments:
            return False
        numbered = [bool(_NUMBERED.search(segment)) for segment in segments]
        return not url.endswith("/") or (numbered[-1] and sum(numbered) <= _MOST_NUMBERED_FOLDERS)

    def _with_new_session(self, url: str) -> Family | None:
        """The trap family of a link that changes a value in the page's own URL, as a new session id does, or None."""
        changed = {
            name: value
            for name, value in _values(url).items()
            if self._values.get(name, value) != value and not PAGING.fullmatch(name)
        }
        random = any(map(_RANDOM.search, changed.values()))
        if self.page.reason is Reason.DUPLICATE:
            suspect = random or any(not name.isdigit() for name in changed)
        else:
            suspect = random and _NUMBERED.sub("0", url) != self._shape
        return _family(50, "new session ids on pages with nothing new", self._words_hash) if suspect else None

    def _rearranged(self, url: str) -> Family | None:
        """The trap family of a link to the page's own listing in another order or with more parameters, or None."""
        if "?" not in url or not (parts := urlsplit(url)).query or parts.path != self._parts.path:
            return None
        before, after = parse_qsl(self._parts.query), parse_qsl(parts.query)
        if arrangement(after) not in ([], arrangement(before)) and selection(after) == selection(before):
            return _family(100, "ways to sort one listing", parts.netloc, parts.path, selection(after))
        if len(after) > len(before) and set(after) == set(before):
            return _family(20, "queries that only repeat a parameter", parts.netloc)
        if len(after) > max(len(before), 3) and (set(before) < set(after) or len(set(after)) < len(after)):
            return _family(500, "queries that keep growing", parts.netloc, parts.path)
        return None

    def _dated(self, url: str) -> Family | None:
        """The trap family of a link that leads from one date to another, or None."""
        if not (date := _DATE.search(url.split("/", 3)[3])) or not _DATE.search(self.page.url.split("/", 3)[3]):
            return None
        if url.startswith(self.page.url.rstrip("/") + "/") and not _segments(url)[-1].isdigit():
            return None  # an entry of that day, and not another day
        if self.page.depth >= FAR_DEPTH and _NUMBERED.sub("0", url) == self._shape:
            # Names of months and days, in any language, are soon all known. An event brings a new word.
            family = _family(400, "calendar pages in a row with no new word", self._shape, provisional=True)
            return family._replace(words=frozenset(self._words))
        future = int((date[1] or date[2] or "0")[:6]) > time.gmtime().tm_year + 5 and "=" in url
        identity = self._parts.netloc if future else self._words_hash
        return _family(300, "calendar pages with nothing new", identity, provisional=not future)

    def _deeper(self, url: str) -> Family | None:
        """The trap family of a link that adds a folder to the page's own deep path, or None."""
        segments = _segments(url)
        if len(segments) < 5 or not self._extended_by(segments):
            return None
        if len(self._segments) >= 4 and self._child_names.issuperset(self._segments[-4:]):
            return _family(200, "folders that contain themselves", self._parts.netloc)
        if "." in segments[-1]:
            return None
        return _family(1000, "ever deeper pages with nothing new", self._words_hash)

    def _renumbered(self, url: str) -> Family | None:
        """The trap family of a link that differs from the page's URL in a number or a code, or None."""
        if _NUMBERED.sub("0", url) != self._shape and not self._extended_by(_segments(url)):
            return None
        changed = set(_NUMBERED.findall(url)) - set(_NUMBERED.findall(self.page.url))
        if not changed:
            return None
        if all(re.fullmatch(r"[a-zA-Z]*\d{1,6}", token) for token in changed):
            return _family(6000, "numbered pages with nothing new", self._words_hash, provisional=True)
        return _family(1000, _RANDOMLY_NAMED, self._words_hash)

    def _renamed(self, url: str) -> Family | None:
        """The trap family of a link to another name in the page's folder, or None. URLs with digits have none."""
        beside = _segments(url)[:-1] == self._segments[:-1]
        return (
            _family(1000, _RANDOMLY_NAMED, self._words_hash)
            if beside and not re.search(r"\d", url.split("/", 3)[3])
            else None
        )

    def _extended_by(self, segments: list[str]) -> bool:
        return len(segments) > len(self._segments) and segments[: len(self._segments)] == self._segments

    @cached_property
    def _parts(self) -> SplitResult:
        return urlsplit(self.page.url)

    @cached_property
    def _shape(self) -> str:
        return _NUMBERED.sub("0", self.page.url)

    @cached_property
    def _child_names(self) -> set[str]:
        children = (_segments(link.url) for link in self._document.links)
        return {segments[-1] for segments in children if self._extended_by(segments)}

    @cached_property
    def _words(self) -> set[str]:
        """The page's words, without numbers, dates and what its URLs say."""
        words = _own_words(self.page.url, self._document)
        words -= set(_NUMBERED.findall(" ".join(link.url for link in self._document.links[:200]).lower()))
        return {word for word in words if not word.isdigit()}

    @cached_property
    def _words_hash(self) -> int:
        """A hash of the page's words. Pages with the same hash have no content that tells them apart."""
        return fingerprint(" ".join(sorted(self._words)))


class Budgets:
    """Counts the URLs of each trap family of one site against its budget."""

    def __init__(self, spent: Iterable[tuple[int, int, int]] = ()) -> None:
        """Start from what the families have used so far.

        `spent` gives each family's key, its URLs so far, and the number of pages that led to them.
        """
        self._spent = {key: (urls, parents, 0) for key, urls, parents in spent}
        self._words: dict[int, set[str]] = defaultdict(set)

    def charge(self, family: Family, parent_id: int) -> bool:
        """Count a URL against its family. Returns False where the budget is used up."""
        if family.words and not family.words <= self._words[family.key]:
            self._words[family.key] |= family.words
            self._spent.pop(family.key, None)
        urls, parents, latest = self._spent.get(family.key, (0, 0, 0))
        if urls >= family.budget and parents >= LEAST_PARENTS:
            return False
        self._spent[family.key] = (urls + 1, parents + (latest != parent_id), parent_id)
        return True


def _family(budget: int, description: str, *identity: object, provisional: bool = False) -> Family:
    key = fingerprint(repr((description, identity)))
    return Family(key, budget, f"more than {budget:,} {description}", provisional)


def _own_words(url: str, document: Document) -> set[str]:
    pieces = set(f"{document.title}\n{document.text[:20_000]}".lower().split())
    words = {piece for piece in pieces if piece.isalpha() and piece.isascii()}  # most need none of the slow patterns
    words.update(_WORD.findall(_REQUEST_ID.sub(" ", " ".join(pieces - words))))
    return words - _CALENDAR_WORDS - set(_WORD.findall(unquote(url).lower()))


def _segments(url: str) -> list[str]:
    return [segment for segment in url.partition("?")[0].split("/")[3:] if segment]


def _values(url: str) -> dict[str, str]:
    """A URL's parameters by name, and its folders by position."""
    folders = {str(position): folder for position, folder in enumerate(_segments(url)[:-1])}
    return folders | dict(parse_qsl(url.partition("?")[2]))
