"""Text is indexed three ways.

Loose tokens are stems, the parts of identifiers, and single characters of Chinese, Japanese and Korean.
Exact tokens are whole words and identifiers as they are written, and overlapping pairs of those characters.
A name is a whole title, heading or defined term, without its spaces and punctuation.

`spaced` only puts spaces between the tokens, with a few passes over the bytes. Splitting and stemming are left
to tantivy's own threads. engine.index.cluster.analysis says the same in a cluster's terms.
"""

import re
import unicodedata
from functools import cache, lru_cache
from operator import add
from typing import NamedTuple

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from engine.text.folding import fold, non_ascii, substitute

# Scripts whose words have no spaces between them: Thai, Lao, kana, Han and Hangul.
UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
LONGEST_TOKEN = 255
# Of a query. Each is asked of every field, and a cluster takes 1,024 clauses. Phrases have no such limit.
MOST_TOKENS = 20

# They never decide alone whether a page matches, unless the query has no other words.
STOP_WORDS = frozenset(
    "a an and are as at be by do does for from how i in into is it of on or that the this to was what with".split()  # noqa: SIM905
)

UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")


def _keeping(punctuation: bytes) -> bytes:
    """A translation of bytes that turns the rest of ASCII's punctuation into spaces."""
    return bytes(code if code > 127 or chr(code).isalnum() or code in punctuation else 32 for code in range(256))


_LOOSE = _keeping(b"\n")
_SYMBOLS = _keeping(b"\n._+#)]")
_SETTLED = bytes.maketrans(b"+#)]\1\2", b"    +#")
_STRAY_DOT = re.compile(rb"\.(?:(?![\w\x80-\xff])|(?<=[.)\]]\.))")
_PLUS_PLUS = re.compile(rb"\+\+(?<=[a-z]\+\+)")
_SHARP = re.compile(rb"#(?<=[a-z]#)(?![\w\x80-\xff])")
# A capital that starts a part of a name. The s of URLs is no part.
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z].)|(?<=[A-Z].)(?=[a-z]{2}))")
_LATIN_RUN = re.compile(r"[A-Za-z]+")
_NUMBER = re.compile(r"[0-9](?<=[A-Za-z]{3}.)")
_NUMBERED = re.compile(r"(?<![A-Za-z0-9])([A-Za-z]{3,})([0-9]+)")


class Spaced(NamedTuple):
    """Folded text with white space between its tokens. Its lines are those of the original."""

    loose: str
    exact: str


def spaced(text: str) -> Spaced:
    loose = exact = folded = fold(text)
    if not folded.isascii():
        characters = non_ascii(folded.encode())
        loose = exact = folded = substitute(folded, {mark: " " for mark in characters if not is_word_character(mark)})
        if UNSPACED_RUN.search("".join(characters)):
            loose = UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", folded)
            exact = UNSPACED_RUN.sub(lambda run: f" {' '.join(pairs(run[0]))} ", folded)
    symbols = _STRAY_DOT.sub(b" ", exact.encode().translate(_SYMBOLS))
    symbols = _SHARP.sub(b"\2 ", _PLUS_PLUS.sub(b"\1\1 ", symbols))
    return Spaced(loose.encode().translate(_LOOSE).decode(), symbols.translate(_SETTLED).decode())


@lru_cache(maxsize=100_000)
def is_word_character(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def pairs(run: str) -> list[str]:
    return list(map(add, run, run[1:])) or [run]


def camel_case_parts(text: str) -> list[str]:
    """Each name such as `parseXMLFile` once, as "parse XML File". Folding loses the places where it parts."""
    lines = "\n".join(filter(_HUMP.search, set(text.split("\n"))))
    return [_parted(name) for name in sorted(filter(_HUMP.search, set(_LATIN_RUN.findall(lines))))]


def numbered_parts(text: str) -> list[str]:
    """Each name that ends in a number, such as `Pixel8`, once, as "Pixel 8"."""
    return sorted(set(map(" ".join, _NUMBERED.findall(text)))) if _NUMBER.search(text) else []


@lru_cache(maxsize=10_000)
def _parted(name: str) -> str:
    return _HUMP.sub(r" \g<0>", name)


@cache
def analyzer(*, stemming: bool) -> TextAnalyzer:
    """What tantivy does to spaced text."""
    builder = TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.remove_long(LONGEST_TOKEN + 1))
    return (builder.filter(Filter.stemmer("english")) if stemming else builder).build()


class Tokens(NamedTuple):
    loose: list[str]
    exact: list[str]
    name: str


@lru_cache(maxsize=2000)
def tokens(text: str) -> Tokens:
    """The tokens of a query, or of another short text."""
    loose, exact = spaced(text)
    return Tokens(stems(loose), exact.split()[:MOST_TOKENS], name_of(loose))


def stems(loose: str) -> list[str]:
    # An analyzer can't be used by two threads at once, but this call holds the interpreter's lock.
    return analyzer(stemming=True).analyze(loose)


def name_of(loose: str) -> str:
    return loose.replace(" ", "").replace("\n", "")


def marked(text: str) -> list[str]:
    """The exact tokens such as C++ and F#, whose loose token is the name of something else."""
    return [token for token in tokens(text).exact if token.endswith(("+", "#"))]


def words(text: str) -> list[str]:
    """The exact tokens that can make a page match."""
    exact = [token for token in tokens(text).exact if token.strip("_.")]
    return [token for token in exact if token not in STOP_WORDS] or exact
