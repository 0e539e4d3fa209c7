"""Keyword stuffing, and how it differs from the repetition in a list, an index or code."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from operator import add
from typing import NamedTuple

from engine.signals.templates.repeated_lines import Content

TIMES = 15
FEW_TIMES, MOST_OF_IT = 8, 0.4  # fewer times are enough where they are this share of the text
FEW_WORDS = 10  # a text with no more different words than this is neither code nor data

SALES_TALK = re.compile(r"\b(cheap(est)?|best|discount|bargains?|deals)\b|便宜|低价|最好|批发")

_SAMPLE = 3000  # characters of a long page that show how dense its commonest word is
_IDEOGRAPHS = re.compile(r"[\u3040-\u9fff]+")
_ITEM_BREAK = re.compile(r"[\n,;|·•、，；]|(?<=[\d\u3040-\u9fff])\s")
_CAMEL_CASE = re.compile(r"\b[a-z]{2,}[A-Z]\w+")
_ODD_KEYWORD = re.compile(r"[a-z][a-z\d-]+")
# A full stop inside a word is left, so that `java.util` is an identifier and not two words.
_PAUSES = bytes(32 if chr(byte) in ",;!?|" else byte for byte in range(256)).lower()
_LITTLE_WORDS = frozenset(
    "the and for that with this are not you from der die das und les des que los del een het "  # noqa: SIM905
    "yes no true false none null".split()
)


class Repeat(NamedTuple):
    word: str
    times: int
    words: int  # in the whole text

    def __str__(self) -> str:
        return f"{self.word!r} stands {self.times} times in {self.words} words"


def overused(text: str, times: int, share: float) -> Repeat | None:
    """A word that stands in the text at least so many times, as at least that share of its words."""
    return next(_repeats(text, times, share), None)


def stuffed_text(title: str, content: Content, link_text: Callable[[], str]) -> Repeat | None:
    """A word that the page repeats for its own sake. An index repeats words too, but in its links."""
    linked = None
    for repeat in _suspects(title, content):
        linked = link_text().lower() if linked is None else linked
        if linked.count(repeat.word) * 2 < repeat.times:
            return repeat
    return None


def _suspects(title: str, content: Content) -> Iterator[Repeat]:
    body = content.body
    prose = [line for line in body.split("\n") if len(line) >= 60]
    shortest = max(200, len(body) // 50)
    for line in prose:
        if len(line) >= shortest and _is_monotonous(line):
            yield from _in_running_text(line, TIMES, 0.08)
    size = sum(map(len, prose))
    sample = "\n".join(prose[:: size // _SAMPLE + 1])
    yield from _in_running_text(sample, TIMES, 0.15)
    if size * 2 < len(body):
        yield from _in_short_lines(body[:_SAMPLE], " ".join([title, *content.headings[:20]]).lower())
    elif len(body) < 400:
        yield from _in_running_text(body, FEW_TIMES, MOST_OF_IT)


def _in_running_text(text: str, times: int, share: float) -> Iterator[Repeat]:
    for repeat in _repeats(text, times, share):
        if not _is_list(repeat, text) or _is_sales_talk(repeat, text, 0.2):
            yield repeat


def _in_short_lines(text: str, named: str) -> Iterator[Repeat]:
    """It takes more to fault a page of short lines, since a table repeats its cells too."""
    for repeat in _repeats(text, 2 * TIMES, 0.12):
        if repeat.word in named:
            dense = repeat.times >= 0.28 * repeat.words
            if (dense and not _is_list(repeat, text)) or _is_sales_talk(repeat, text, 0.8):
                yield repeat


def _is_list(repeat: Repeat, text: str) -> bool:
    """Whether the word stands once or twice in each of many different items, as "pizza" does on a menu."""
    items = [item.strip() for item in _ITEM_BREAK.split(text.lower()) if repeat.word in item]
    return repeat.times <= 2 * len(items) and len(set(items)) * 3 >= len(items)


def _is_sales_talk(repeat: Repeat, text: str, share: float) -> bool:
    """Whether that share of the word's uses come with praise, and with no price or date."""
    lines = (line for line in text.lower().split("\n") if repeat.word in line and not re.search(r"\d", line))
    praise = sum(found[0] != repeat.word for line in lines for found in SALES_TALK.finditer(line))
    return praise >= share * repeat.times


def _is_monotonous(line: str) -> bool:
    """Whether a paragraph says the same few words again and again."""
    words = line[-600:].split()
    if len(words) < 20:
        return len(set(line[-200:])) < 40
    return len(set(words)) * 3 < len(words)


def _repeats(text: str, times: int, share: float) -> Iterator[Repeat]:
    if len(text) < 2 * times:
        return
    words = _words(text)
    least, counts = max(times, share * len(words)), Counter(words)
    if max(counts.values(), default=0) < least:
        return
    for encoded, count in counts.items():
        if count >= least and (word := encoded.decode()) not in _LITTLE_WORDS:
            blatant = len(counts) <= FEW_WORDS and count * 4 >= len(words) and _ODD_KEYWORD.fullmatch(word)
            if blatant or (_is_keyword(word, text) and not _is_code(text)):
                yield Repeat(word, count, len(words))


def _words(text: str) -> list[bytes]:
    plain = text.encode().translate(_PAUSES).replace(b". ", b" ")
    words = plain.split()
    if not text.isascii():
        # Chinese has no spaces, so each pair of characters is taken for a word.
        return words + [pair.encode() for run in _IDEOGRAPHS.findall(text) for pair in map(add, run, run[1:])]
    # Where there are next to no spaces, something else parts the words.
    return re.findall(rb"[a-z\d]+", plain) if len(words) * 100 < len(plain) else words


def _is_keyword(word: str, text: str) -> bool:
    """Not a number, a word of two letters, or a name like `BigInteger`."""
    return (
        word.isalpha() and len(word.encode()) > 2 and any(form in text for form in (word, word.title(), word.upper()))
    )


def _is_code(text: str) -> bool:
    return (sum(map(text.count, "=<>{}()[]_\\")) + len(set(_CAMEL_CASE.findall(text)))) * 100 > len(text)
