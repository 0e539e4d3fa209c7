"""Tokens for what has no letters of its own: operators, emoji and other signs, and the dash of an option."""

import re
import unicodedata
from functools import lru_cache

from engine.text.folding import fold, non_ascii
from engine.text.languages import LANGUAGES
from engine.text.stemming import TAG
from engine.text.stop_words import is_stop_word

LONGEST_OPERATOR = 4  # a longer run of punctuation is a rule or a border

_PUNCTUATION = r"[!#$%&*+\-./:<=>?@\\^|~]"
# One character counts only between spaces. Elsewhere it is ordinary punctuation.
_OPERATOR = re.compile(rf"{_PUNCTUATION}(?:{_PUNCTUATION}+|(?<!\S.)(?!\S))")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_OPTION = re.compile(r"-(?<![^\s(\[|/,'\"`‘“].)[A-Za-z][A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*")


def symbols_in(text: str) -> list[str]:
    """The operators and signs of a text, such as ->> and 🌋, each once."""
    operators = {run.removesuffix(".") if run.strip(".") else run for run in set(_OPERATOR.findall(text))}
    found = {operator for operator in operators if len(operator) <= LONGEST_OPERATOR}
    if not text.isascii():
        characters = non_ascii(text.encode(errors="replace"))
        found.update(filter(_is_sign, characters))
        if any(map(_is_half_flag, characters)):
            found.update(_FLAG.findall(text))
    return sorted(found)


def asked_symbols(query: str) -> list[str]:
    """The symbols that a query asks for.

    What is attached to a word, as in std::vector or Intel®, is punctuation unless it is an emoji. So is one character
    of ASCII between words, as in Q & A.
    """
    has_words = any(map(str.isalnum, query))
    asked: list[str] = []
    for piece in query.split():
        if not any(map(str.isalnum, piece)):
            asked += (one for one in symbols_in(piece) if not (has_words and len(one.encode()) == 1))
        elif not piece.isascii():
            asked += (one for one in symbols_in(piece) if unicodedata.east_asian_width(one[0]) == "W")
    return list(dict.fromkeys(asked))


def options_in(text: str, language: str | None = None) -> list[str]:
    """The options with one dash and a long name, such as -Wall, each once."""
    found = _OPTION.finditer(text)
    if language in LANGUAGES and LANGUAGES[language].compounds:
        found = (option for option in found if not _ends_compound(option, language))
    return sorted({option[0] for option in found})


def leading_option(text: str) -> str:
    """The option that a text begins with, or nothing."""
    return option[0] if (option := _OPTION.match(text)) else ""


def symbol_token(symbol: str) -> str:
    return f"{TAG}0{symbol.encode().hex()}"


def option_token(option: str) -> str:
    return f"{TAG}1{re.sub('[-_]', '', option.lower())}"


def _ends_compound(option: re.Match[str], language: str) -> bool:
    """Whether a dash stands for part of the word before, as in "Netzwerkkarten und -kabel", and so starts no option."""
    before = option.string[max(option.start() - 10, 0) : option.start()].split()
    return option[0].islower() and bool(before) and is_stop_word(before[-1], language)


@lru_cache(maxsize=10_000)
def _is_sign(character: str) -> bool:
    """Whether a character is a symbol to index. Half of a flag, a skin tone, or a sign that folds to letters is not."""
    is_symbol = unicodedata.category(character) in ("Sc", "Sm", "So") or character in "§¶†‡‰"
    return is_symbol and fold(character) == character and not _is_half_flag(character)


def _is_half_flag(character: str) -> bool:
    return "\U0001f1e6" <= character <= "\U0001f1ff"
