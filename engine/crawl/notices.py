"""Recognises notices: answers with status 200 that aren't the page, such as bot checks, error pages and teasers.

No phrase is looked for, so this works in any language. An answer is a notice when most of the page's own stored text
has gone, and what came instead is what other URLs now give too, apart from ids, numbers, the URL and the heading.
One that no other URL gives is a notice if it has also lost the page's title and the site's menus.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from os.path import commonprefix
from urllib.parse import unquote

from engine.crawl import sign_in
from engine.document import Document, Kind
from engine.urls import fingerprint, host_of

LONGEST_NOTICE = 500  # words
_LONGEST_READ = 30_000  # characters of each text
_SHORTEST_QUOTATION = 30  # characters; lines may begin alike by chance
_MOST_PATTERNS = 40  # different notices that are looked for in one crawl

# In scripts that put no spaces between words, each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_WORD = re.compile(r"(?![a-f\d]{4,}$)(\D+|\D{3,}\d{1,3})")  # such as "apple" and "utf8", but no number or hex id
_RANDOM_CASE = re.compile(r"\b\w*[a-z][A-Z]\w*[a-z][A-Z]\w*")
_CUT_WORD = re.compile(r"\w*(…|\.\.\.)")
_TIME_OR_ID = re.compile(r"\b\d\d?:\d\d\S*|\b(?=[a-f-]*\d)[0-9a-f-]{8,}\b", re.I)


@dataclass(frozen=True, slots=True)
class Template:
    """The lines and words that most of a site's stored pages have. The rest of a page is its own text."""

    lines: frozenset[str] = frozenset()
    tokens: frozenset[str] = frozenset()

    @classmethod
    def learn(cls, *samples: Iterable[Document]) -> "Template":
        """Whatever more than half of the pages in any one sample have."""
        lines: set[str] = set()
        tokens: set[str] = set()
        for sample in samples:
            texts = {document.text[:_LONGEST_READ] for document in sample}
            lines |= _in_most([set(text.splitlines()) for text in texts])
            tokens |= _in_most([set(_tokens(text)) for text in texts])
        return cls(frozenset(lines), frozenset(tokens))


@dataclass(frozen=True, slots=True)
class Replacement:
    """The new text that has replaced a page's own. Texts are held as the hashes of their word pairs."""

    old_text: int | None  # a hash that copies of one page share; None for a page that had no text
    new_pairs: frozenset[int]  # of the lines that are new
    added_pairs: frozenset[int]  # the same, without what those lines quote from the old text
    lost_words: int
    is_short: bool
    lost_most: bool  # false if only the few words that set this page apart are gone
    keeps_own_text: bool  # as a teaser does; headings don't count
    is_bare: bool  # it has lost the page's title and all that surrounded its text, as an answer from a proxy does
    asks_to_sign_in: bool  # it has gained a password field, or a title such as "Sign in"
    is_titled_sign_in: bool

    @property
    def is_plain_notice(self) -> bool:
        """Whether it is short and replaces most of the page.

        Two such pages prove a notice, while others need many more.
        """
        return self.is_short and self.lost_most and (bool(self.added_pairs) or not self.keeps_own_text)


def may_be_replaced(old: Document, new: Document) -> bool:
    """A quick test that rules out most edits: those that lose no word, or keep most of a long text."""
    new_lines = set(new.text.splitlines())
    lost = "\n".join(line for line in old.text.splitlines() if line not in new_lines)
    if len(old.text) - len(lost) > max(3 * len(lost), 10 * LONGEST_NOTICE):
        return False
    if not old.text:
        return bool(new.text)
    return not set(_words(lost[:_LONGEST_READ])) <= set(_words(new.text[:_LONGEST_READ]))


def has_new_words(old: Document, new: Document) -> bool:
    """Whether the new main text has a word that stood nowhere on the old page."""
    return not set(_words(new.text)) <= set(_words(f"{old.title} {old.text} {old.side_text} {old.hidden_text}"))


def replacement(url: str, old: Document, new: Document, template: Template, least_loss: float) -> Replacement | None:
    """Describe how a page's text was replaced. None if the page lost no more than the share `least_loss` of it."""
    old_lines, new_lines = old.text[:_LONGEST_READ].splitlines(), new.text[:_LONGEST_READ].splitlines()
    names = {old.title, *old.headings[:1]}
    body = [line for line in old_lines if line not in names]
    own_text = "\n".join([line for line in body if line not in template.lines] or body or old_lines)
    own, present = Counter(_words(own_text)), Counter(_words("\n".join(new_lines)))
    lost = (own - present).total()
    length = len(_words("\n".join(line for line in new_lines if line not in template.lines and line not in names)))
    has_shrunk = min(lost, own.total() - length) > least_loss * own.total()
    if own and not (has_shrunk or (lost and _has_lost_its_marks(old, new, template))):
        return None
    kept = set(old_lines)
    changed = [line for line in new_lines if line not in kept] if new_lines else [new.title]
    lines = [_masked(line, url) for line in changed]
    quoted = _triples(_words("\n".join(old_lines)))
    added = [_without(_masked(end, url), quoted, map(_words, names)) for end in _new_endings(changed, old_lines)]
    is_short = sum(map(len, lines)) <= LONGEST_NOTICE
    # A long text is compared as a whole, so that a large crawl needs little memory.
    pairs_of = _pairs if is_short else _whole
    is_titled_sign_in = sign_in.is_titled_sign_in(new) and not sign_in.is_titled_sign_in(old)
    return Replacement(
        old_text=fingerprint(_TIME_OR_ID.sub("", f"{old.title}\n{old.text}")) if old.text else None,
        new_pairs=pairs_of(lines),
        added_pairs=pairs_of(added),
        lost_words=lost,
        is_short=is_short,
        lost_most=2 * lost > own.total() or not own,
        keeps_own_text=not _triples(_words(own_text)).isdisjoint(_triples(_words("\n".join(new_lines)))),
        is_bare=_is_bare(url, old, new),
        asks_to_sign_in=is_titled_sign_in or (new.sign_in_form and not old.sign_in_form),
        is_titled_sign_in=is_titled_sign_in,
    )


def find_alike(replacements: Mapping[int, Replacement]) -> set[int]:
    """The keys of the replacements whose new text resembles that of another page, whose old text was different."""
    counts = Counter(one.added_pairs for one in replacements.values() if one.old_text is not None)
    found: set[int] = set()
    for pattern in sorted(counts, key=lambda pairs: (-counts[pairs], len(pairs)))[:_MOST_PATTERNS]:
        is_repeated = counts[pattern] > 1
        group = [key for key, one in replacements.items() if _matches(one, pattern, is_repeated=is_repeated)]
        if len({replacements[key].old_text for key in group} - {None}) > 1:
            found.update(key for key in group if pattern or replacements[key].old_text is not None)
    return found


def wording(url: str, document: Document) -> int:
    """A hash of a text that stays the same while only its ids and numbers change."""
    return fingerprint(" ".join(_masked(document.text[:_LONGEST_READ], url)))


def _matches(one: Replacement, pattern: frozenset[int], *, is_repeated: bool) -> bool:
    """Whether a replacement has the wording of a known notice.

    A few words may differ, such as a server's name. More may differ if several pages have exactly that wording.
    """
    if one.added_pairs == pattern:
        return True
    slack = min(len(pattern) // 2, 4) if is_repeated else min(len(pattern) // 5, one.lost_words // 4, 4)
    return len(pattern - one.new_pairs) <= slack and len(one.added_pairs - pattern) <= slack


def _is_bare(url: str, old: Document, new: Document) -> bool:
    """Whether the page lost its title and menus. An edit keeps the menus, and a redesign brings new ones.

    Neither turns a file into a web page.
    """
    links_within_site = any(host_of(link.url) == host_of(url) for link in new.links)
    had_more = bool(old.side_text) or (old.kind is not Kind.PAGE and new.kind is Kind.PAGE)
    return had_more and new.title != old.title and not (new.side_text or links_within_site)


def _has_lost_its_marks(old: Document, new: Document, template: Template) -> bool:
    """Whether the new text lacks most of the old page's distinctive words.

    Those are its rare words, or else its heading's words, or else its numbers.
    """
    names = set(_tokens("\n".join([old.title, *old.headings[:1]])))
    rare = set(_tokens(old.text[:_LONGEST_READ])) - template.tokens
    words = set(filter(_WORD.fullmatch, rare))
    marks = (words - names) or words or rare or set(_tokens(old.text[:_LONGEST_READ]))
    return 2 * len(marks.difference(_tokens(new.text[:_LONGEST_READ]))) > len(marks)


def _in_most(sets: Sequence[set[str]]) -> set[str]:
    """What most pages of a sample have. At least three must have it, since two may be versions of one page."""
    return {item for item, count in Counter(chain.from_iterable(sets)).items() if count > max(len(sets) / 2, 2)}


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold())


def _words(text: str) -> list[str]:
    return list(filter(_WORD.fullmatch, _tokens(text)))


def _masked(text: str, url: str) -> list[str]:
    """The words of a text, without ids, a word that an ellipsis cuts short, or a quotation of the page's path."""
    path = "/" + url.split("/", 3)[3]
    for spelling in (path, unquote(path), unquote(path.partition("?")[0])):
        text = text.replace(spelling, " ")
    return _words(_CUT_WORD.sub(" ", _RANDOM_CASE.sub(" ", text)))


def _new_endings(lines: Iterable[str], old_lines: Iterable[str]) -> Iterator[str]:
    """Each line, without the beginning that it shares with an old one. A teaser may stop in the middle of a word."""
    in_order = sorted(old_lines)
    for line in lines:
        at = bisect_left(in_order, line)
        neighbours = in_order[max(at - 1, 0) : at + 1]
        shared = max((len(commonprefix([line, old])) for old in neighbours), default=0)  # noqa: RUF071
        yield line[shared:] if shared >= min(len(line.rstrip(".… ")), _SHORTEST_QUOTATION) else line


def _triples(words: Sequence[str]) -> set[tuple[str, ...]]:
    return set(zip(words, words[1:], words[2:], strict=False))


def _without(words: list[str], triples: set[tuple[str, ...]], phrases: Iterable[list[str]]) -> list[str]:
    """Leave out each word that is part of one of these triples or phrases."""
    spans = [(start, 3) for start in range(len(words)) if tuple(words[start : start + 3]) in triples]
    for phrase in phrases:
        spans += [(start, len(phrase)) for start in range(len(words)) if words[start : start + len(phrase)] == phrase]
    covered = {position for start, length in spans for position in range(start, start + length)}
    return [word for position, word in enumerate(words) if position not in covered]


def _pairs(lines: Iterable[list[str]]) -> frozenset[int]:
    return frozenset(hash(pair) for words in lines for pair in pairwise(["", *words]))


def _whole(lines: Iterable[list[str]]) -> frozenset[int]:
    return frozenset([hash(tuple(chain.from_iterable(lines)))])
