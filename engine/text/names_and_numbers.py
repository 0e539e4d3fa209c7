"""Alternative spellings of names and numbers, such as Schlueter for Schlüter, or a phone number without dashes."""

import re
import unicodedata

from engine.text.folding import fold

_TRANSCRIBED = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_TRANSCRIBABLE_LETTERS = "äöüøåÄÖÜØÅ"
_TRANSCRIBABLE = re.compile(f"[{_TRANSCRIBABLE_LETTERS}]")
_UP_TO_UMLAUT = re.compile(".*?(?:[äöüøå]|[aou](?=e)|a(?=a))")
_WORD = re.compile(r"\w+")
_TYPESET_DASHES = "\u2010\u2011\u2012\u2013"
_DASH = f"[-{_TYPESET_DASHES}]"
_DASHED_NUMBER = re.compile(rf"[0-9](?<![0-9].)[0-9]*(?:{_DASH}[0-9]+)+(?:{_DASH}[Xx]\b)?")
_VERSION = re.compile(r"[vV](?<![A-Za-z0-9].)([0-9]+(?:\.[0-9]+)+)")
# A pattern that begins with one fixed character is searched ten times as fast, so these spare most texts the two above.
_HYPHEN_IN_NUMBER = re.compile("-(?<=[0-9]-)[0-9]")
_SMALL_V, _CAPITAL_V = re.compile("v[0-9]"), re.compile("V[0-9]")

SHORTEST_NUMBER = 7  # in digits. Shorter numbers with a dash are mostly ranges, such as 10-20.


def transcribed(word: str) -> str:
    """A word as it is typed on a keyboard that lacks its special letters: schlueter for Schlüter."""
    return unicodedata.normalize("NFC", word).lower().translate(_TRANSCRIBED)


def before_umlaut(word: str) -> str:
    """The folded start that a word's two spellings share, such as schlu for schlueter.

    Empty if it has only one spelling.
    """
    return fold(start[0]) if (start := _UP_TO_UMLAUT.match(word)) else ""


def transcribed_names(text: str) -> list[str]:
    """The keyboard spelling of each capitalized word with special letters, such as schlueter for Schlüter."""
    text = unicodedata.normalize("NFC", text)
    if text.isascii() or not any(map(text.__contains__, _TRANSCRIBABLE_LETTERS)):  # far faster than the pattern
        return []
    lines = filter(_TRANSCRIBABLE.search, text.split("\n"))
    words = {word for line in lines for word in _WORD.findall(line) if word[0].isupper()}
    return sorted(map(transcribed, filter(_TRANSCRIBABLE.search, words)))


def bare_numbers(text: str) -> dict[str, str]:
    """Long numbers without their dashes and versions without their v, by how the text writes them."""
    found = {}
    if _HYPHEN_IN_NUMBER.search(text) or (not text.isascii() and any(map(text.__contains__, _TYPESET_DASHES))):
        undashed = {number: re.sub(_DASH, "", number) for number in dict.fromkeys(_DASHED_NUMBER.findall(text))}
        found = {number: bare for number, bare in undashed.items() if len(bare) >= SHORTEST_NUMBER}
    if _SMALL_V.search(text) or _CAPITAL_V.search(text):
        found |= {version[0]: version[1] for version in _VERSION.finditer(text)}
    return found
