"""What a page is about. It tells a copy from a different page that was made with the same template."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W\u3040-\u9fff\uac00-\ud7af]+[+#]*")
_TITLE_BREAK = re.compile(r"\s[-–—|·:»]+\s|[|｜]")
_COPY_LABEL = re.compile(
    r"^copy of |[(\[（](print\w*|copy|mirror|duplicate|amp|打印版?|副本)([ -](version|view|friendly))?[)\]）]"
    r"|\b(print(able)? version|printer.friendly( version)?)\b"
)
_FILE_NAME = re.compile(r"/([a-z][\w.]{3,}?)(\.\w+)?$")
_MANY_WORDS = 12  # in headings of this many words, one that is different may be a typo
_LONGEST = 300  # characters of a title or heading that are read
_MOST_SECTIONS = 30

Sections = frozenset[frozenset[int]]  # the hashed words of each heading


class Subject(NamedTuple):
    """The words that say what a page is about, as sets of hashes."""

    title: frozenset[int]
    headline: frozenset[int]  # of the first headings
    topic: frozenset[int]  # the title's words that the headings or text repeat, which leaves out the site's name
    stressed: frozenset[int]  # those of them that the text has more than once
    wording: frozenset[int] = frozenset()  # the title in its own order, up to the end of each of its parts


def subject(title: str, headings: Sequence[str], body: str, url: str) -> Subject:
    text = body[:20_000].lower()
    title = _unlabelled(title)
    parts = [_WORD.findall(part) for part in _TITLE_BREAK.split(title)]
    named = set().union(*parts)
    headline = set(_WORD.findall(" ".join(map(_unlabelled, headings[:3])))) | _full_name(parts[0], text)
    headline = headline or _own_name(url, text)
    topic = named & headline or {word for word in parts[0] if word in text}
    stressed = {word for word in topic if text.find(word, text.find(word) + 1) > 0}
    wording = accumulate(" ".join(part) + " " for part in parts if part)
    found = named, headline, topic, stressed, wording
    return Subject(*(frozenset(map(crc32, map(str.encode, words))) for words in found))


def _unlabelled(name: str) -> str:
    return _COPY_LABEL.sub("", name[:_LONGEST].lower())


def _full_name(name: Sequence[str], text: str) -> set[str]:
    """The page's qualified name.

    A reference may have two pages called `List`, which open with `java.awt.List` and `java.util.List`.
    """
    opening = text[:_LONGEST]
    marks = [mark for mark in (f".{name[0]}", f"::{name[0]}") if mark in opening] if name else []
    return {word for mark in marks for word in opening.split() if mark in word}


def _own_name(url: str, text: str) -> set[str]:
    """The URL's file name, if the text mentions it. A source code listing has no heading, but names its file."""
    name = _FILE_NAME.search(url.lower())
    return {name[1]} if name and name[1] in text else set()


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text[:_LONGEST].lower()))


def names(title: str, headings: Sequence[str]) -> set[str]:
    """The page's names that survive copying: its title without the site's name, and a first heading like it."""
    titled = _words(_TITLE_BREAK.split(title)[0])
    headed = [words for words in map(_words, headings[:1]) if words & titled]
    return {" ".join(sorted(words)) for words in (titled, *headed) if words}


def sections(headings: Sequence[str]) -> Sections:
    return frozenset(filter(None, map(_section, headings[:_MOST_SECTIONS])))


@lru_cache(maxsize=2000)  # most headings stand on many pages of a site
def _section(heading: str) -> frozenset[int]:
    return frozenset([crc32(word.encode()) & 0xFFFF for word in _words(_unlabelled(heading))])


def each_has_own_section(one: Sections, other: Sections) -> bool:
    """Whether each page has a heading that is like none of the other's, as two listings of different products have."""
    return all(
        any(all(2 * len(heading & rival) < len(heading) for rival in theirs) for heading in ours - theirs)
        for ours, theirs in ((one, other), (other, one))
    )


def _unshared(one: Subject, other: Subject) -> frozenset[int]:
    return one.topic - other.title - other.headline


def have_same_name(one: Subject, other: Subject) -> bool:
    return bool(one.topic and other.topic) and not _unshared(one, other) and not _unshared(other, one)


def differ(one: Subject, other: Subject, *, same_site: bool, alike: bool = False) -> bool:
    """Whether two pages are about different things, however much of their text is the same.

    `alike` says that both are copies of a third page.
    """
    typo = alike and len(one.headline & other.headline) >= _MANY_WORDS and len(one.headline ^ other.headline) <= 2
    if same_site and (_titled_apart(one, other) or (not typo and _each_has_more(one.headline, other.headline))):
        return True
    if one.title == other.title:
        # A title that shares no word with the headings may be one title that the whole site uses.
        untitled = one.title.isdisjoint(one.headline) and other.title.isdisjoint(other.headline)
        return untitled and _each_has_more(one.headline, other.headline)
    # Another site may add a word to a copy's title, so each title must have a word that the other page lacks.
    return bool(_unshared(one, other) and _unshared(other, one))


def _titled_apart(one: Subject, other: Subject) -> bool:
    """Whether two titles on one site name different things. One may add a part that its page does not repeat."""
    return _each_has_more(one.wording, other.wording) or any(
        _unshared(a, b) & (a.stressed | a.headline) for a, b in ((one, other), (other, one))
    )


def _each_has_more(one: frozenset[int], other: frozenset[int]) -> bool:
    return not (one <= other or other <= one)
