"""Did you mean: the query in words that the searcher's pages hold."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from engine.index.backend import Reader
from engine.index.query import AnyWord, Is, Match, Query
from engine.search.completion import complete
from engine.search.query_plan import Plan, phrase
from engine.text import pinyin
from engine.text.dictionary import Dictionary
from engine.text.folding import fold
from engine.text.tokens import UNSPACED_RUN, spaced, words

MOST_CORRECTIONS = 3

_BEAM = 12
_DIGITS = re.compile(r"\d+")
_PIECE = re.compile(r"[A-Za-z0-9]+")
_LINKS = "-'’"  # that stand inside a word, as in Wi-Fi and don't


class Suggestion(NamedTuple):
    query: str
    mends: bool  # no page holds all the words that were typed, and some page holds all of these


def suggest(reader: Reader, dictionary: Dictionary, query: str, plan: Plan) -> Suggestion | None:
    terms = [term for choice in plan.choices for term in choice if term.scored]
    typed = list(dict.fromkeys(word for term in terms for word in _checked(term.text)))
    counts = reader.counts([_holding(word) for word in typed], plan.visible) if typed else []
    unknown = [word for word, count in zip(typed, counts, strict=True) if not count]
    speller = _Speller(reader, plan, known=[word for word in typed if word not in unknown])
    syllables = "'".join(fold(query).split())
    if unknown and "'" in syllables and (chinese := speller.from_pinyin(syllables)):
        return Suggestion(chinese, mends=not speller.known)
    if unknown and (joined := speller.join(query, [term.span for term in terms], unknown)):
        return joined
    mendable = unknown if len(unknown) <= MOST_CORRECTIONS else []
    starred = {fold(term.text)[:-1] for term in terms if term.text.endswith("*")}
    betters = (speller.finish(word, dictionary) if word in starred else speller.correct(word) for word in mendable)
    if not (corrections := {word: better for word, better in zip(mendable, betters, strict=True) if better}):
        return None
    corrected = query
    for term in reversed(terms):
        if any(word in fold(term.text) for word in corrections):
            corrected = corrected[: term.span[0]] + _replaced(term.text, corrections) + corrected[term.span[1] :]
    together = plan.filters.also(*(AnyWord(corrections.get(word, word)) for word in typed))
    mends = not any(map(speller.is_two_words, corrections)) and reader.counts([together], plan.visible)[0] > 0
    return Suggestion(corrected, mends) if corrected != query else None


def _checked(text: str) -> list[str]:
    """The words to look up. A run of Chinese is checked only where it is short enough to be one word."""
    runs = [run for run in UNSPACED_RUN.findall(fold(text)) if 1 < len(run) <= 4]
    return [*runs, *(word for word in words(text) if not UNSPACED_RUN.match(word))]


def _holding(word: str) -> Query:
    return phrase(word) if UNSPACED_RUN.match(word) else AnyWord(word)


def _replaced(text: str, corrections: dict[str, str]) -> str:
    typos = "|".join(map(re.escape, sorted(corrections, key=len, reverse=True)))
    better = re.sub(f"(?<![a-z0-9])({typos})(?![a-z0-9])[*]?", lambda typo: corrections[typo[1]], fold(text))
    return better.upper() if text.isupper() else better


def _two_words(splits: list[str]) -> str | None:
    """Words that lost the space between them. Short pieces stand side by side by chance."""
    likely = (one for one in splits if len(one) > 6 and all(len(word) > 1 or word.isdigit() for word in one.split()))
    return next(likely, None)


class _Speller:
    def __init__(self, reader: Reader, plan: Plan, known: list[str]) -> None:
        self._reader, self._plan, self.known = reader, plan, known

    def correct(self, word: str) -> str | None:
        if UNSPACED_RUN.match(word):
            return self._homophone(word)
        splits = self._splits(word)
        # The same letters, written another way, are likelier than a slip: email is e-mail before it is mail.
        same = self._linked(splits) or self._numbered(word)
        return same or self._respelt(word) or self.from_pinyin(word) or self._by_parts(word) or _two_words(splits)

    def join(self, query: str, spans: list[tuple[int, int]], unknown: list[str]) -> Suggestion | None:
        """One word that was typed in two pieces, if that accounts for all that is unknown."""
        for left, right in pairwise(piece for span in spans for piece in _PIECE.finditer(query, *span)):
            pieces, whole = {left[0].lower(), right[0].lower()}, left[0] + right[0]
            touching = query[left.end() : right.start()] in (" ", *_LINKS)
            one_number = (left[0][-1] + right[0][0]).isdigit()
            if touching and not one_number and pieces.issuperset(unknown) and self._commonest([whole]):
                others = [AnyWord(word) for word in self.known if word not in pieces]
                mends = bool(self._ranked([whole], [AnyWord(whole)], *others))
                return Suggestion(query[: left.end()] + query[right.start() :], mends)
        return None

    def finish(self, begun: str, dictionary: Dictionary) -> str | None:
        offers = complete(self._reader, dictionary, begun, self._plan.filters, 1)
        return fold(offers[0]) if offers else None

    def is_two_words(self, run: str) -> bool:
        """Two Chinese words side by side are rarely a phrase of any page, and that is no sign of a typo."""
        return bool(UNSPACED_RUN.match(run)) and len(run) == 4 and len(self._held([run[:2], run[2:]])) == 2

    def _respelt(self, word: str) -> str | None:
        from rapidfuzz.distance import OSA

        if not (3 if self.known else 4) <= len(word) <= 80:
            return None
        # Another number is another thing, and no slip.
        alike = [other for other in self._reader.spelt_like(word) if _DIGITS.findall(other) == _DIGITS.findall(word)]
        for edits in (1, 2) if len(word) > 8 else (1,):
            if best := self._commonest([other for other in alike if OSA.distance(word, other) == edits]):
                return best
        return None

    def _by_parts(self, identifier: str) -> str | None:
        parts = spaced(identifier).loose.split()
        counts = self._reader.counts(list(map(AnyWord, parts)), self._plan.visible) if len(parts) > 1 else []
        unknown = [part for part, count in zip(parts, counts, strict=False) if not count]
        if len(unknown) == 1 and (better := self._respelt(unknown[0])):
            return self._commonest([_replaced(identifier, {unknown[0]: better})])
        return None

    def _splits(self, word: str) -> list[str]:
        """The ways to cut the word in two that some page holds side by side. A number is never cut."""
        if not (word.isalnum() and 4 <= len(word) <= 30):
            return []
        cuts = (at for at in range(1, len(word)) if not word[at - 1 : at + 1].isdigit())
        return self._held([f"{word[:at]} {word[at:]}" for at in cuts])

    def _linked(self, splits: list[str]) -> str | None:
        """The word as a page writes it, with a hyphen or an apostrophe."""
        for split in splits[:2]:
            written = re.compile(split.replace(" ", f"[{_LINKS}]") + "(?![a-z0-9])")
            for hit in self._reader.sample(self._plan.filters.also(Match("body", "phrase", split)), 2):
                for chunk in islice(hit.chunks, 2):
                    if found := written.search(fold(chunk.read())):
                        return found[0]
        return None

    def _numbered(self, word: str) -> str | None:
        """The name of a model or a version that the pages write only with its number, as in iPhone15."""
        if not (word.isalpha() and len(word) >= 3):
            return None
        offers = complete(self._reader, Dictionary(), word, self._plan.filters, 8)
        return next((offer for offer in map(fold, offers) if offer.removeprefix(word).isdigit()), None)

    def from_pinyin(self, word: str) -> str | None:
        if not pinyin.may_be_pinyin(word) or not self._reader.counts([Is("languages", ("zh",))], self._plan.filters)[0]:
            return None
        cuts = ([pinyin.characters()[syllable] for syllable in cut] for cut in pinyin.syllables(word))
        return next(filter(None, map(self._chinese, cuts)), None)

    def _homophone(self, run: str) -> str | None:
        """The same word with one character swapped for another that sounds like it."""
        swaps = [run[:at] + alike + run[at + 1 :] for at in range(len(run)) for alike in pinyin.homophones(run[at])]
        return next(iter(self._held(swaps)), None)

    def _chinese(self, options: list[str]) -> str | None:
        """The commonest phrase that takes one character from each of the options."""
        beginnings = [""]
        for characters in options:
            used = self._held(characters)[:_BEAM]
            longer = [beginning + character for beginning in beginnings for character in used]
            if not (beginnings := self._held(longer)[:_BEAM]):
                return None
        return beginnings[0]

    def _commonest(self, candidates: list[str]) -> str | None:
        """Beside the query's other words if possible."""
        holding = list(map(AnyWord, candidates))
        beside = self._ranked(candidates, holding, *map(AnyWord, self.known)) if self.known else []
        return next(iter(beside or self._ranked(candidates, holding)), None)

    def _held(self, phrases: Sequence[str]) -> list[str]:
        return self._ranked(phrases, [Match("body", "phrase", text) for text in phrases])

    def _ranked(self, candidates: Sequence[str], queries: Sequence[Query], *beside: Query) -> list[str]:
        """The candidates that some page in scope holds, the commonest first."""
        counts = self._reader.counts(queries, self._plan.filters.also(*beside)) if queries else []
        return [word for count, word in sorted(zip((-count for count in counts), candidates, strict=True)) if count]
