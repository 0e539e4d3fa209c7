"""Text is indexed three ways.

Loose tokens are stems, the parts of identifiers, and single characters of Chinese, Japanese and Korean.
Exact tokens are whole words and identifiers as they are written, and overlapping pairs of those characters.
A name is a whole title, heading or defined term, without its spaces and punctuation.

None of them depends on the language of the page: engine.text.word_forms adds what does.
engine.index.cluster.analysis makes the same tokens with a cluster's analyzers.
"""

import re
import unicodedata
from functools import lru_cache
from operator import add
from typing import NamedTuple

from engine.text.folding import fold, non_ascii, substitute
from engine.text.stemming import stem
from engine.text.stop_words import ENGLISH_STOP_WORDS

# The letters of the scripts that put no spaces between words, and of Hangul, which attaches particles to them.
UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd"  # Thai and Lao
    "\u1000-\u103f\u1050-\u108f\u1780-\u17d3"  # Myanmar and Khmer
    "\u1950-\u19c9\u1a20-\u1a7c\uaa80-\uaadd"  # the Tai scripts
    "\u1b00-\u1b4c\ua980-\ua9c0\ua000-\ua48c"  # Balinese, Javanese and Yi
    "\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3105-\u312f"  # kana and Bopomofo
    "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U000323af"  # Han and Hangul
)
LONGEST_TOKEN = 255
# Of a query. Each is asked of every field, and a cluster takes 1,024 clauses. Phrases have no such limit.
MOST_TOKENS = 20

# A letter or digit of any other script. Python's \w lacks accents and vowel signs, and what stands unseen in a word.
SPACED_LETTER = (
    rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0980-\u0df3\xad\u200b-\u200d\u2060])"
)

UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
HAN_RUN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af]+")
SPACED_WORD = re.compile(f"{SPACED_LETTER}+")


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
_ONLY_LATIN = bytes(code if bytes([code]).isalpha() else 32 for code in range(256))
_NUMBER = re.compile(r"[0-9](?<=[A-Za-z]{3}.)")
_NUMBERED = re.compile(r"(?<![A-Za-z0-9])([A-Za-z]{3,})([0-9]+)")


class Spaced(NamedTuple):
    """Folded text with white space between its tokens. Its lines are those of the original."""

    loose: str
    exact: str


def spaced(text: str) -> Spaced:
    """Fold a text and put spaces between its tokens.

    It works on bytes, which is much faster than a loop over the words.
    """
    loose = exact = folded = fold(text)
    if not folded.isascii():
        characters = non_ascii(folded.encode())
        loose = exact = folded = substitute(folded, {mark: " " for mark in characters if not is_word_character(mark)})
        if UNSPACED_RUN.search("".join(characters)):
            loose = UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", folded)
            exact = UNSPACED_RUN.sub(lambda run: f" {' '.join(pairs(run[0]))} ", folded)
    symbols = _STRAY_DOT.sub(b" ", exact.encode().translate(_SYMBOLS))
    if b"+" in symbols:
        symbols = _PLUS_PLUS.sub(b"\1\1 ", symbols)
    if b"#" in symbols:
        symbols = _SHARP.sub(b"\2 ", symbols)
    return Spaced(loose.encode().translate(_LOOSE).decode(), symbols.translate(_SETTLED).decode())


@lru_cache(maxsize=100_000)
def is_word_character(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def pairs(run: str) -> list[str]:
    """Each two neighbouring characters, or the only one."""
    return list(map(add, run, run[1:])) or [run]


def camel_case_parts(text: str) -> list[str]:
    """Each name such as `parseXMLFile` once, as "parse XML File". Folding loses the places where it parts."""
    runs = set(text.encode(errors="replace").translate(_ONLY_LATIN).decode().split())
    return [parted for name in sorted(runs) if not name[1:].islower() and (parted := _parted(name)) != name]


def numbered_parts(text: str) -> list[str]:
    """Each name that ends in a number, such as `Pixel8`, once, as "Pixel 8"."""
    return sorted(set(map(" ".join, _NUMBERED.findall(text)))) if _NUMBER.search(text) else []


@lru_cache(maxsize=10_000)
def _parted(name: str) -> str:
    return _HUMP.sub(r" \g<0>", name)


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
    """The loose tokens of spaced text."""
    return [stem(word) for word in loose.split() if len(word.encode()) <= LONGEST_TOKEN]


def name_of(loose: str) -> str:
    return loose.replace(" ", "").replace("\n", "")


def marked(text: str) -> list[str]:
    """The tokens that end in + or #, such as C++ and F#. Without the sign they would name something else."""
    return [token for token in tokens(text).exact if token.endswith(("+", "#"))]


def words(text: str) -> list[str]:
    """The exact tokens that can make a page match."""
    exact = [token for token in tokens(text).exact if token.strip("_.")]
    return [token for token in exact if token not in ENGLISH_STOP_WORDS] or exact
