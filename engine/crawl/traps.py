"""Endless URL spaces. A link that looks like one is charged to a family, and a family has a budget.

Most families hold only links from pages that say nothing new, so a large real site is never cut.
"""

import calendar
import re
import time
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from engine.document import Document
from engine.model import Page, Reason
from engine.urls import fingerprint

MOST_REPEATS = 3
MOST_SEGMENTS = 50
LEAST_PARENTS = 5  # one hub may link to any number of pages
SAMPLE = 100  # how many of a family's pages tell whether it is real

_ARRANGEMENT = re.compile(
    r"([^=]*[_.-])?((sort\w*|order_?by|ordering|per_?page|page_?size)[\d\[\]]*=.*|(order|dir|direction)=(a|de)sc)", re.I
)
_PAGING = re.compile(r".*page.*|p|pg|start|offset|from|skip|after|cursor", re.I)
_RANDOM = re.compile(r"(?=[a-z]*\d)[a-z\d]{8,}", re.I)
_DATE = re.compile(
    r"(?<!\d)((?:1[89]|2\d)\d\d)(?:[-/_]\d\d?|[01]\d[0-3]\d)(?!\d)|\b(?:year|y)=(\d+)|\b(?:month|date|day|week)="
)
_FOLDER_TITLE = re.compile(r"(Index of|Directory listing for) /")
_MOST_NUMBERED_FOLDERS = 4  # year, month, day and hour
_RANDOMLY_NAMED = "pages with random names and nothing new"
_WORD = re.compile(r"[a-z\d]+|[^\W\d_a-z]+")
_NUMBERED = re.compile(r"[a-z]*\d[a-z\d]*", re.I)
_CALENDAR_WORDS = {
    name.lower()
    for names in (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
    for name in names
}


class Family(NamedTuple):
    key: int
    budget: int
    description: str
    provisional: bool = False  # bare lists of dates or numbers may still lead to real pages


def endless_path(url: str) -> str | None:
    segments = _segments(url)
    if len(segments) > MOST_SEGMENTS:
        return f"its path has more than {MOST_SEGMENTS} parts"
    if len(segments) - len(set(segments)) >= MOST_REPEATS:
        segment, count = Counter(segments).most_common(1)[0]
        if count > MOST_REPEATS and not segment.isdigit():
            return f"its path repeats /{segment[:80]}/ {count} times"
    return None


def bears_fruit(sample: Iterable[tuple[str, Document]]) -> bool:
    """Whether a third of a full sample of pages, given with their URLs, each add a word to those before it."""
    known: set[str] = set()
    novel = 0
    for url, document in sample:
        words = {word for word in _own_words(url, document) if not _NUMBERED.fullmatch(word)}
        novel += not words <= known
        known |= words
    return novel * 3 >= SAMPLE


class Parent:
    """A page whose new links are being judged."""

    def __init__(self, page: Page, document: Document) -> None:
        self.page, self._document = page, document
        self._parts = urlsplit(page.url)
        self._segments, self._values = _segments(page.url), _values(page.url)
        self._lists_folder = bool(_FOLDER_TITLE.match(document.title))

    def family_of(self, url: str) -> Family | None:
        if self._lists_folder and self._stores(url):
            return None
        rules = (self._rearranged, self._dated, self._with_new_session, self._deeper, self._renumbered, self._renamed)
        return next(filter(None, (rule(url) for rule in rules)), None)

    def _stores(self, url: str) -> bool:
        """A server's listing has an end. Only its folders can loop, and those named by a date or a number don't."""
        segments = _segments(url)
        if "?" in url or segments[:-1] != self._segments or not segments:
            return False
        numbered = [bool(_NUMBERED.search(segment)) for segment in segments]
        return not url.endswith("/") or (numbered[-1] and sum(numbered) <= _MOST_NUMBERED_FOLDERS)

    def _with_new_session(self, url: str) -> Family | None:
        """The link changes a value that the page's own URL has too, as a session id is changed."""
        changed = {
            name: value
            for name, value in _values(url).items()
            if self._values.get(name, value) != value and not _PAGING.fullmatch(name)
        }
        random = any(map(_RANDOM.search, changed.values()))
        if self.page.reason is Reason.DUPLICATE:
            suspect = random or any(not name.isdigit() for name in changed)
        else:
            suspect = random and _NUMBERED.sub("0", url) != self._shape
        return _family(50, "new session ids on pages with nothing new", self._skeleton) if suspect else None

    def _rearranged(self, url: str) -> Family | None:
        parts = urlsplit(url)
        if not parts.query or parts.path != self._parts.path:
            return None
        before, after = parse_qsl(self._parts.query), parse_qsl(parts.query)
        if _arrangement(after) and _arrangement(after) != _arrangement(before):
            return _family(100, "ways to sort one listing", parts.netloc, parts.path)
        if len(after) > max(len(before), 3) and set(before) < set(after):
            return _family(500, "queries that keep growing", parts.netloc, parts.path)
        return None

    def _dated(self, url: str) -> Family | None:
        if not (date := _DATE.search(url.split("/", 3)[3])) or not _DATE.search(self.page.url.split("/", 3)[3]):
            return None
        if url.startswith(self.page.url.rstrip("/") + "/") and not _segments(url)[-1].isdigit():
            return None  # an entry of that day, and not another day
        future = int((date[1] or date[2] or "0")[:6]) > time.gmtime().tm_year + 5 and "=" in url
        identity = self._parts.netloc if future else self._skeleton
        return _family(300, "calendar pages with nothing new", identity, provisional=not future)

    def _deeper(self, url: str) -> Family | None:
        segments = _segments(url)
        if len(segments) < 5 or not self._extended_by(segments):
            return None
        if len(self._segments) >= 4 and self._child_names.issuperset(self._segments[-4:]):
            return _family(200, "folders that contain themselves", self._parts.netloc)
        if "." in segments[-1]:
            return None
        return _family(1000, "ever deeper pages with nothing new", self._skeleton)

    def _renumbered(self, url: str) -> Family | None:
        if _NUMBERED.sub("0", url) != self._shape and not self._extended_by(_segments(url)):
            return None
        changed = set(_NUMBERED.findall(url)) - set(_NUMBERED.findall(self.page.url))
        if not changed:
            return None
        if all(re.fullmatch(r"[a-zA-Z]*\d{1,6}", token) for token in changed):
            return _family(6000, "numbered pages with nothing new", self._skeleton, provisional=True)
        return _family(1000, _RANDOMLY_NAMED, self._skeleton)

    def _renamed(self, url: str) -> Family | None:
        beside = _segments(url)[:-1] == self._segments[:-1]
        return (
            _family(1000, _RANDOMLY_NAMED, self._skeleton)
            if beside and not re.search(r"\d", url.split("/", 3)[3])
            else None
        )

    def _extended_by(self, segments: list[str]) -> bool:
        return len(segments) > len(self._segments) and segments[: len(self._segments)] == self._segments

    @cached_property
    def _shape(self) -> str:
        return _NUMBERED.sub("0", self.page.url)

    @cached_property
    def _child_names(self) -> set[str]:
        children = (_segments(link.url) for link in self._document.links)
        return {segments[-1] for segments in children if self._extended_by(segments)}

    @cached_property
    def _skeleton(self) -> int:
        """The page's words, but for numbers, dates and what its URLs say. Pages that share it say nothing new."""
        words = _own_words(self.page.url, self._document)
        words -= set(_NUMBERED.findall(" ".join(link.url for link in self._document.links[:200]).lower()))
        return fingerprint(" ".join(sorted(word for word in words if not word.isdigit())))


class Budgets:
    def __init__(self, spent: Iterable[tuple[int, int, int]] = ()) -> None:
        """`spent` gives each family's key, its URLs so far, and the pages that led to them."""
        self._spent = {key: (urls, parents, 0) for key, urls, parents in spent}

    def charge(self, family: Family, parent_id: int) -> bool:
        """Count a URL against its family, unless the budget is used up."""
        urls, parents, latest = self._spent.get(family.key, (0, 0, 0))
        if urls >= family.budget and parents >= LEAST_PARENTS:
            return False
        self._spent[family.key] = (urls + 1, parents + (latest != parent_id), parent_id)
        return True


def _family(budget: int, description: str, *identity: object, provisional: bool = False) -> Family:
    key = fingerprint(repr((description, identity)))
    return Family(key, budget, f"more than {budget:,} {description}", provisional)


def _own_words(url: str, document: Document) -> set[str]:
    words = set(_WORD.findall(f"{document.title}\n{document.text[:20_000]}".lower()))
    return words - _CALENDAR_WORDS - set(_WORD.findall(unquote(url).lower()))


def _segments(url: str) -> list[str]:
    return [segment for segment in url.partition("?")[0].split("/")[3:] if segment]


def _values(url: str) -> dict[str, str]:
    """A URL's parameters by name, and its folders by position."""
    folders = {str(position): folder for position, folder in enumerate(_segments(url)[:-1])}
    return folders | dict(parse_qsl(url.partition("?")[2]))


def _arrangement(parameters: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return sorted(pair for pair in parameters if _ARRANGEMENT.fullmatch("=".join(pair)))
