"""Spelling suggestions ("Did you mean"), made only of words from pages that the searcher may see."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from engine.index.backend import Reader
from engine.index.query import AnyWord, Query
from engine.search.completion import complete
from engine.search.page_words import PageWords, commonest_first, numbered, verbatim
from engine.search.pinyin_lookup import chinese_for
from engine.search.query_parser import WORD, Term
from engine.search.query_plan import Plan, phrase
from engine.search.rewording import other_wordings
from engine.text import pinyin
from engine.text.dictionary import Dictionary
from engine.text.folding import Folded, fold
from engine.text.query_kind import QueryKind
from engine.text.stop_words import without_stop_words
from engine.text.tokens import UNSPACED_RUN, spaced, words
from engine.text.word_forms import written_forms
from engine.workers.threads import each

MOST_CORRECTIONS = 3

_DIGITS = re.compile(r"\d+")
_PIECE = re.compile(r"[A-Za-z0-9]+")
_LINKS = "-'’"  # that stand inside a word, as in Wi-Fi and don't


class Suggestion(NamedTuple):
    query: str
    mends: bool  # no page holds all the words that were typed, and some page holds all of these


def suggest(
    reader: Reader, dictionary: Dictionary, query: str, plan: Plan, is_retrieved: Callable[[], bool]
) -> Suggestion | None:
    """A better query, if a word of this one is on no visible page in any form, or if it is pinyin.

    `is_retrieved` says whether a retriever finds pages for the query as it is.
    """
    terms = [term for choice in plan.choices for term in choice if term.scored]
    visible, written = PageWords(reader, plan.visible), written_forms(query)
    telling = without_stop_words(" ".join(term.text for term in terms), reader.languages())
    typed = {word: _holding(written.get(word, word)) for word in _checked(telling)}
    missing = (word for word, is_held in zip(typed, visible.held(list(typed.values())), strict=True) if not is_held)
    unknown = [word for word in missing if not other_wordings(visible, _as_typed(word, query))]
    speller = _Speller(PageWords(reader, plan.filters), dictionary, {w: typed[w] for w in typed if w not in unknown})
    # One unknown word may be pinyin too, but `mend` decides between that and a typo.
    if (len(written) > 1 or not unknown) and (chinese := speller.read_as_pinyin(query, terms)):
        return chinese
    if unknown and (joined := speller.join(query, [term.span for term in terms], unknown)):
        return joined
    mended = speller.mend(query, terms, unknown) if 0 < len(unknown) <= MOST_CORRECTIONS else None
    # A question is in the asker's own words, so one that no page holds is seldom a slip.
    return None if mended and not mended.mends and plan.kind is QueryKind.QUESTION and is_retrieved() else mended


def _checked(text: str) -> list[str]:
    """The folded words to look up. A run of Chinese is checked only where it is short enough to be one word."""
    runs = [run for run in UNSPACED_RUN.findall(fold(text)) if 1 < len(run) <= 4]
    return [*runs, *(word for word in words(text) if not UNSPACED_RUN.match(word))]


def _holding(word: str) -> Query:
    return phrase(word) if UNSPACED_RUN.match(word) else AnyWord(word)


def _as_typed(word: str, query: str) -> str:
    folded = Folded(query)
    start = folded.text.find(word)
    return query[folded.original(start) : folded.original(start + len(word))] if start >= 0 else word


def _replaced(text: str, corrections: dict[str, str]) -> str:
    """The text with some of its words, which are given folded, replaced. The rest stays as it was typed."""
    typos, folded, better = "|".join(map(re.escape, sorted(corrections, key=len, reverse=True))), Folded(text), text
    for typo in reversed(list(re.finditer(f"(?<![a-z0-9])({typos})(?![a-z0-9])[*]?", folded.text))):
        better = better[: folded.original(typo.start())] + corrections[typo[1]] + better[folded.original(typo.end()) :]
    return better.upper() if text.isupper() else better


def _two_words(splits: list[str]) -> str | None:
    """The first plausible split of a word that lost its space.

    Very short pieces are refused, as they match by chance.
    """
    likely = (one for one in splits if len(one) > 6 and all(len(word) > 1 or word.isdigit() for word in one.split()))
    return next(likely, None)


class _Speller:
    """Corrects the words of one query. `known` has those that need no correction, each with the pages that hold it."""

    def __init__(self, pages: PageWords, dictionary: Dictionary, known: dict[str, Query]) -> None:
        self._pages, self._dictionary, self._known = pages, dictionary, known
        self._respellings: dict[str, str | None] = {}  # a word may also be a part of another

    def mend(self, query: str, terms: list[Term], unknown: list[str]) -> Suggestion | None:
        """The query with each unknown word corrected, where it can be."""
        starred = {fold(term.text)[:-1] for term in terms if term.text.endswith("*")}

        def correction(word: str) -> str | None:
            better = self._finished(word) if word in starred else self._corrected(word)
            return better and (self._pages.as_written(better) or better)

        betters = zip(unknown, each(correction, unknown, self._pages.reader.ahead), strict=True)
        if not (corrections := {word: better for word, better in betters if better}):
            return None
        corrected = query
        for term in reversed(terms):
            if any(word in fold(term.text) for word in corrections):
                corrected = corrected[: term.span[0]] + _replaced(term.text, corrections) + corrected[term.span[1] :]
        first, *others = [AnyWord(corrections.get(word, word)) for word in (*unknown, *self._known)]
        mends = not any(map(self._is_two_words, corrections)) and self._pages.held([first], *others)[0]
        return Suggestion(corrected, mends) if corrected != query else None

    def read_as_pinyin(self, query: str, terms: list[Term]) -> Suggestion | None:
        """The words together as Chinese, if more pages hold that than hold them as they were typed."""
        if not terms or any(term.kind != WORD for term in terms):
            return None
        start, end = terms[0].span[0], terms[-1].span[1]
        if not (offers := chinese_for(self._pages, self._dictionary, query[start:end])):
            return None
        as_typed, as_chinese = self._pages.counts([phrase(query[start:end]), verbatim(offers[0])])
        if as_typed >= as_chinese:
            return None
        chinese = self._pages.as_written(offers[0]) or offers[0]
        return Suggestion(query[:start] + chinese + query[end:], mends=not as_typed)

    def join(self, query: str, spans: list[tuple[int, int]], unknown: list[str]) -> Suggestion | None:
        """Suggest joining two neighbouring pieces into one word, if that fixes all the unknown words."""
        for left, right in pairwise(piece for span in spans for piece in _PIECE.finditer(query, *span)):
            pieces, whole = {left[0].lower(), right[0].lower()}, left[0] + right[0]
            touching = query[left.end() : right.start()] in (" ", *_LINKS)
            one_number = (left[0][-1] + right[0][0]).isdigit()
            if touching and not one_number and pieces.issuperset(unknown) and self._pages.commonest([whole]):
                others = [holding for word, holding in self._known.items() if word not in pieces]
                mends = bool(self._pages.commonest([whole], *others))
                return Suggestion(query[: left.end()] + query[right.start() :], mends)
        return None

    def _corrected(self, word: str) -> str | None:
        """The likeliest folded word or phrase that an unknown word was meant as."""
        if UNSPACED_RUN.match(word):
            return self._homophone(word)
        chinese = next(iter(chinese_for(self._pages, self._dictionary, word)), None)
        if chinese and self._is_meant_as_pinyin(word, chinese):
            return chinese
        with self._pages.reader.ahead(lambda: self._respelt(word)) as respelt:
            splits, has_number = self._splits_and_number(word)
            # The same letters with other punctuation are likelier than a typo: email becomes e-mail, and not mail.
            same = self._linked(splits) or (self._numbered(word) if has_number else None)
            return same or respelt() or chinese or self._by_parts(word) or _two_words(splits)

    def _is_meant_as_pinyin(self, word: str, chinese: str) -> bool:
        """Whether a word is pinyin: it spells real Chinese words, and a spelling correction doesn't fit the query
        better.
        """
        if min(map(len, self._dictionary.cut(chinese))) < 2:
            return False
        if not self._known or not (respelt := self._respelt(word)):
            return True
        return self._pages.commonest([chinese, respelt], *self._known.values())[:1] != [respelt]

    def _finished(self, begun: str) -> str | None:
        offers = complete(self._pages.reader, self._dictionary, begun, self._pages.scope, 1)
        return fold(offers[0]) if offers else None

    def _is_two_words(self, run: str) -> bool:
        """Whether four Chinese characters are two known words.

        No page may have them side by side, but they are no typo.
        """
        return bool(UNSPACED_RUN.match(run)) and len(run) == 4 and len(self._pages.commonest([run[:2], run[2:]])) == 2

    def _respelt(self, word: str) -> str | None:
        if word not in self._respellings:
            self._respellings[word] = self._find_respelling(word)
        return self._respellings[word]

    def _find_respelling(self, word: str) -> str | None:
        """The commonest word one edit away, or two for a long word.

        Prefers one that occurs with the query's known words.
        """
        from rapidfuzz.distance import OSA

        if not (3 if self._known else 4) <= len(word) <= 80:
            return None
        most_edits = 2 if len(word) > 8 else 1
        # A different number is a different thing, and not a typo.
        similar = self._pages.reader.spelt_like(word, most_edits, self._pages.scope)
        alike = [one for one in similar if _DIGITS.findall(one) == _DIGITS.findall(word)]
        for edits in range(1, most_edits + 1):
            close = [other for other in alike if OSA.distance(word, other) == edits]
            beside = self._pages.commonest(close, *self._known.values()) if self._known else []
            if best := beside or self._pages.commonest(close):
                return best[0]
        return None

    def _by_parts(self, identifier: str) -> str | None:
        """Correct an identifier that has a typo in one of its parts."""
        parts = spaced(identifier).loose.split()
        held = self._pages.held(list(map(AnyWord, parts))) if len(parts) > 1 else []
        unknown = [part for part, is_held in zip(parts, held, strict=False) if not is_held]
        if len(unknown) == 1 and (better := self._respelt(unknown[0])):
            mended = _replaced(identifier, {unknown[0]: better})
            return mended if self._pages.held([AnyWord(mended)])[0] else None
        return None

    def _splits_and_number(self, word: str) -> tuple[list[str], bool]:
        """The ways to cut the word in two that some page holds side by side, the commonest first, and whether some
        page has the word with a number. A cluster is asked both in one request.
        """
        splits = self._possible_splits(word)
        with_number = [numbered(word)] if word.isalpha() and len(word) >= 3 else []
        counts = self._pages.counts([*map(verbatim, splits), *with_number])
        return commonest_first(splits, counts[: len(splits)]), any(counts[len(splits) :])

    def _possible_splits(self, word: str) -> list[str]:
        """The ways to cut the word in two whose pieces the index may hold. A number is never cut."""
        if not (word.isalnum() and 4 <= len(word) <= 30):
            return []
        cuts = [(word[:at], word[at:]) for at in range(1, len(word)) if not word[at - 1 : at + 1].isdigit()]
        possible = self._pages.reader.possible_words({piece for cut in cuts for piece in cut}, self._pages.scope)
        return [" ".join(cut) for cut in cuts if possible.issuperset(cut)]

    def _linked(self, splits: list[str]) -> str | None:
        """The word as a page writes it, with a hyphen or an apostrophe."""
        written = (self._pages.as_written(split, split.replace(" ", f"[{_LINKS}]")) for split in splits[:2])
        return next(map(fold, filter(None, written)), None)

    def _numbered(self, word: str) -> str | None:
        """The name of a model or a version that the pages write only with its number, as in iPhone15."""
        offers = complete(self._pages.reader, Dictionary(), word, self._pages.scope, 8)
        return next((offer for offer in map(fold, offers) if offer.removeprefix(word).isdigit()), None)

    def _homophone(self, run: str) -> str | None:
        """The same Chinese with one character swapped for another that sounds like it, if that makes a real word."""
        if "zh" not in self._pages.reader.languages():
            return None
        swaps = [run[:at] + alike + run[at + 1 :] for at in range(len(run)) for alike in pinyin.homophones(run[at])]
        held = self._pages.commonest([swap for swap in swaps if swap != run])
        return next((swap for swap in held if min(map(len, self._dictionary.cut(swap))) > 1), None)
