"""Tells whether a word stands anywhere in a page's markup, which costs far less than a CSS query."""

import stringzilla

_LOWER_CASE = bytes(range(256)).lower()


class Source:
    def __init__(self, markup: str) -> None:
        self._lowered = stringzilla.translate(markup.encode(errors="replace"), _LOWER_CASE)

    def __contains__(self, word: str) -> bool:
        """The word is in lower case, and matches in any case, as the name of a tag or an attribute does."""
        return bool(stringzilla.contains(self._lowered, word))
