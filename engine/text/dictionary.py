"""Words: jieba's Chinese dictionary, and the user's own words and synonyms."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from engine.text.folding import fold
from engine.text.tokens import UNSPACED_RUN, spaced, tokens

_SEPARATOR = re.compile(r"=>|[,;=\t，、；]")


class Dictionary:
    """Each line is a word, or several with commas between them that mean the same. `#` starts a comment."""

    def __init__(self, lines: Iterable[str] = ()) -> None:
        self.words: dict[str, str] = {}  # as written, by their folded form
        self._synonyms: dict[tuple[str, ...], list[str]] = {}
        for line in lines:
            entries = [entry.strip(' "') for entry in _SEPARATOR.split(re.sub(r"(^|\s)#.*", "", line))]
            entries = [entry for entry in entries if tokens(entry).loose]
            self.words |= {fold(entry): entry for entry in entries}
            for entry in entries:
                others = [other for other in entries if other != entry]
                self._synonyms.setdefault(_key(entry), []).extend(others)
        self._longest = max(map(len, self._synonyms), default=0)

    def rewordings(self, text: str) -> Iterator[str]:
        """The text with one of its words replaced by a synonym, in each way that this can be done."""
        if not self._longest:
            return
        written, key = spaced(text).loose.split(), _key(text)
        for start in range(len(key)):
            for end in range(start + 1, min(start + self._longest, len(key)) + 1):
                for synonym in self._synonyms.get(key[start:end], ()):
                    yield " ".join(filter(None, [_joined(written[:start]), synonym, _joined(written[end:])]))

    def cut(self, run: str) -> list[str]:
        """Splits a folded run of Chinese into its words."""
        return list(self._jieba.cut(run, hmm=False))

    @cached_property
    def _jieba(self) -> Any:
        import rjieba

        own = [word for word in self.words if UNSPACED_RUN.fullmatch(word)]
        jieba = rjieba.Jieba() if own else rjieba
        for word in own:
            jieba.add_word(word, None, None)
        return jieba


def _key(text: str) -> tuple[str, ...]:
    """The key for looking up synonyms: the text's stems, with the signs that tell C++ from C."""
    loose, exact, _ = tokens(text)
    marked = {token.strip(".+#"): token for token in exact if token.strip(".+#") != token}
    return tuple(marked.get(stem, stem) for stem in loose)


def _joined(parts: list[str]) -> str:
    """Loose tokens as text again, with no spaces between Chinese characters."""
    return re.sub(rf"({UNSPACED_RUN.pattern}) (?={UNSPACED_RUN.pattern})", r"\1", " ".join(parts))
