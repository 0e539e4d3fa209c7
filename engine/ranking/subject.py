"""What a page is about. It tells a copy from a different page that was made with the same template."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W\u3040-\u9fff\uac00-\ud7af]+[+#]*")
_TITLE_BREAK = re.compile(r"\s[-–—|·:»]+\s|[|｜]")
_LONGEST = 300  # characters of a title or heading that are read


class Subject(NamedTuple):
    """Sets of hashed words."""

    title: frozenset[int]
    headline: frozenset[int]  # of the first headings
    topic: frozenset[int]  # the title's words that the text bears out, which leaves out the site's name
    stressed: frozenset[int]  # those of them that the text comes back to


def subject(title: str, headings: Sequence[str], body: str) -> Subject:
    text = body[:20_000].lower()
    named = _words(title)
    headline = set().union(*map(_words, headings[:3]))
    topic = named & headline or {word for word in _words(_TITLE_BREAK.split(title)[0]) if word in text}
    stressed = {word for word in topic if text.find(word, text.find(word) + 1) > 0}
    return Subject(*(frozenset(crc32(word.encode()) for word in words) for words in (named, headline, topic, stressed)))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text[:_LONGEST].lower()))


def names(title: str, headings: Sequence[str]) -> set[str]:
    """What a page calls itself in any template: its title without the site's name, and a heading that agrees."""
    titled = _words(_TITLE_BREAK.split(title)[0])
    headed = [words for words in map(_words, headings[:1]) if words & titled]
    return {" ".join(sorted(words)) for words in (titled, *headed) if words}


def _unshared(one: Subject, other: Subject) -> frozenset[int]:
    return one.topic - other.title - other.headline


def namesakes(one: Subject, other: Subject) -> bool:
    return bool(one.topic and other.topic) and not _unshared(one, other) and not _unshared(other, one)


def differ(one: Subject, other: Subject, *, same_site: bool) -> bool:
    """Whether two pages are about different things, however much of their text is the same."""
    if one.title == other.title:
        # A title that the headings don't bear out may be the one title of a whole site.
        untitled = one.title.isdisjoint(one.headline) and other.title.isdisjoint(other.headline)
        return untitled and bool(one.headline - other.headline) and bool(other.headline - one.headline)
    only_one, only_other = _unshared(one, other), _unshared(other, one)
    if only_one and only_other:
        return True
    # One word more may be another site's way to name a copy. Within a site it names another thing.
    return same_site and bool(only_one & one.stressed or only_other & other.stressed)
