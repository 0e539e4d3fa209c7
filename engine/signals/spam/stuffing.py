"""Recognises keyword stuffing: one word that makes up much of a run of text, and not of a list, a table or code."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress, groupby
from operator import add, eq
from typing import NamedTuple

from engine.text.folding import non_ascii

SHARE = 0.15  # of the words of a passage
MOST_OF_IT = 0.4  # with this share, half as many times are enough

_SHORTEST_PROSE = 60  # characters in a line; shorter lines are headings, labels and table cells
_SHORTEST_PARAGRAPH = 200
_SAMPLE = 3000  # characters of a long text that are enough to show how dense its commonest word is
_FEW_WORDS = 10  # a text with no more different words than this is not code
_IDEOGRAPHS = re.compile(r"[\u3040-\u9fff]+")
_ITEM_BREAK = re.compile(r"[,;|·•、，；]|(?<=[\d\u3040-\u9fff])\s")
_WORD = re.compile(r"[^\W\u3040-\u9fff]+(?:[./']\w+)*")
_ASCII_WORD = re.compile(r"\w+(?:[./']\w+)*", re.ASCII)  # finds the same in ASCII, and faster
_JOINERS = "./'"
_PIECES = bytes(code if chr(code).isalnum() or chr(code) == "_" else 32 for code in range(256)).lower()
_COMMON_WORDS = frozenset(
    "the and for that with this are not you from der die das und les des que los del een het "  # noqa: SIM905
    "yes no true false none null".split()
)


class Repeat(NamedTuple):
    word: str
    times: int
    words: int  # in the whole passage

    def __str__(self) -> str:
        return f"{self.word!r} stands {self.times} times in {self.words} words"


def overused(text: str, times: int, share: float = SHARE) -> Iterator[Repeat]:
    """The words that stand in the text at least so many times, as at least that share of its words."""
    if len(text) < times or _is_surely_varied(text, times, share) or len(words := _words(text)) < times:
        return
    counts = Counter(words)
    if max(counts.values()) < share * len(words):
        return
    for word, count in counts.most_common(5):
        if count < max(times, share * len(words)):
            return
        is_keyword = word.isalpha() and len(word.encode()) > 2 and not _is_code(text)
        if word not in _COMMON_WORDS and (is_keyword or (len(counts) <= _FEW_WORDS and re.match(r"[a-z]\w", word))):
            yield Repeat(word, count, len(words))


def stuffed_words(text: str, title: str, times: int) -> Iterator[Repeat]:
    """The words that a page's text repeats at least this many times, in a way that looks like keyword stuffing."""
    if not text:
        return
    lines = text.split("\n")
    prose = [line for line in lines if len(line) >= _SHORTEST_PROSE]
    sample = "\n".join(prose[:: sum(map(len, prose)) // _SAMPLE + 1])
    paragraphs = (line[-_SAMPLE:] for line in prose if len(line) >= _SHORTEST_PARAGRAPH and _is_monotonous(line))
    for passage in (sample, *paragraphs):
        for repeat in overused(passage, times // 2 + 1):
            if (repeat.times >= times or repeat.times >= MOST_OF_IT * repeat.words) and not _is_list(repeat, passage):
                yield repeat
    # A table repeats its cells too, so one short line over and over counts only if the title has the word.
    recurring = set(compress(lines, map(eq, lines, lines[2 * times - 1 :])))
    may_have_run = any(f"{line}\n" * (2 * times - 1) in text for line in recurring)
    for line, run in groupby(lines) if may_have_run else ():
        if (count := len(list(run))) >= 2 * times:
            yield from (repeat for repeat in overused(f"{line} " * count, times) if repeat.word in title.lower())


def _is_list(repeat: Repeat, text: str) -> bool:
    """Whether the word stands once or twice in each of many different items, as "pizza" does on a menu."""
    items = [item.strip() for line in text.lower().split("\n") for item in _items(line) if repeat.word in item]
    return repeat.times <= 2 * len(items) and len(set(items)) * 3 >= len(items)


def _items(line: str) -> list[str]:
    """Split a line into list items if it has many commas.

    A line with only one or two is a sentence, and stays whole.
    """
    items = _ITEM_BREAK.split(line)
    return items if len(items) > 3 else [line]


def _is_monotonous(paragraph: str) -> bool:
    """A cheap test of whether a paragraph ends in the same few words again and again."""
    words = paragraph[-600:].split()
    return len(set(words)) * 3 < len(words) or len(words) < 20


def _is_surely_varied(text: str, times: int, share: float) -> bool:
    """A cheap test that spares most texts the search for words. It is for texts whose letters are all ASCII.

    A word stands no more often than its first piece, and each of `_JOINERS` may have made two pieces of one word.
    """
    if not text.isascii() and any(map(str.isalnum, non_ascii(text.encode(errors="replace")))):
        return False
    pieces = text.encode("ascii", "replace").translate(_PIECES).split()
    fewest_words = len(pieces) - sum(map(text.count, _JOINERS))
    return len(pieces) < times or max(Counter(pieces).values()) < max(times, share * fewest_words)


def _words(text: str) -> list[str]:
    """Split text into words. Chinese has no spaces, so each pair of characters counts as a word."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    pairs = [pair for run in _IDEOGRAPHS.findall(text) for pair in map(add, run, run[1:])]
    return _WORD.findall(text.lower()) + pairs


def _is_code(text: str) -> bool:
    camel_case = set(re.findall(r"\b[A-Za-z][a-z]+[A-Z]\w+", text))
    return (sum(map(text.count, "=<>{}()[]_\\")) + len(camel_case)) * 100 > len(text)
