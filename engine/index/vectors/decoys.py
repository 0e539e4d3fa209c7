"""Nonsense texts that set the threshold for a match: a passage must be nearer to the query than all of them.

Every query has some nearest passage, and each model has its own range of cosines, so a fixed threshold can't tell a
match from chance. A nonsense query is nearer to these texts than to any page, and so finds nothing.
"""

import random
from string import ascii_lowercase, digits

_OF_EACH_KIND = 6
_WORDS = 4
_ONSETS = ("b", "bl", "d", "f", "fl", "fr", "g", "gl", "gr", "k", "m", "n", "p", "pl", "qu", "r", "sn", "v", "w", "z")
_ENDINGS = ("", "r", "b", "x", "m")
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


def decoys() -> list[str]:
    chance = random.Random(1)
    kinds = (_letters, _letters_and_digits, _syllables, _neighbouring_keys, _chinese_characters)
    return [" ".join(kind(chance) for _ in range(_WORDS)) for kind in kinds for _ in range(_OF_EACH_KIND)]


def _letters(chance: random.Random) -> str:
    return "".join(chance.choices(ascii_lowercase, k=chance.randint(3, 7)))


def _letters_and_digits(chance: random.Random) -> str:
    return "".join(chance.choices(ascii_lowercase + digits, k=chance.randint(3, 7)))


def _syllables(chance: random.Random) -> str:
    return "".join(chance.choice(_ONSETS) + chance.choice("aeiou") + chance.choice(_ENDINGS) for _ in range(2))


def _neighbouring_keys(chance: random.Random) -> str:
    row, start = chance.choice(_KEYBOARD_ROWS), chance.randint(0, 3)
    return row[start : start + 5][:: chance.choice([1, -1])]


def _chinese_characters(chance: random.Random) -> str:
    return "".join(chr(chance.randint(0x4E00, 0x9FA5)) for _ in range(3))
