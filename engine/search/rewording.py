"""Rewrites a query to match how the indexed pages write its words: options, numbers, regional terms and compounds."""

from dataclasses import replace
from difflib import SequenceMatcher
from itertools import compress
from operator import itemgetter

from engine.index.fields.registry import TEXT_FIELDS
from engine.index.query import AnyOf, Match, Query
from engine.search.page_words import PageWords, verbatim
from engine.search.query_parser import OPTION, Choice, Term, may_be_option
from engine.text.folding import fold
from engine.text.names_and_numbers import bare_numbers
from engine.text.regional_terms import regional_wordings
from engine.text.symbols import leading_option, option_token
from engine.text.tokens import SPACED_WORD
from engine.text.word_forms import MOST_COMPOUND_WORDS, compound_cuts


def with_options(pages: PageWords, query: str, choices: list[Choice]) -> list[Choice]:
    """Reads `-Wall` as a command's option where some page writes it so. Otherwise it stays an exclusion."""
    doubtful = [term for choice in choices for term in choice if may_be_option(query, term)]
    options = set(compress(doubtful, pages.counts(list(map(writing_option, doubtful)))))
    return [
        tuple(replace(term, kind=OPTION, refused=False) if term in options else term for term in choice)
        for choice in choices
    ]


def writing_option(term: Term) -> Query:
    """The pages that write a term as an option."""
    return _in_any_field(option_token(leading_option(f"-{term.text}")))


def other_wordings(pages: PageWords, text: str) -> list[str]:
    """The text with plain numbers, in another region's Chinese, or with its compounds parted, as pages write it."""
    folded = fold(text)
    needs = {
        wording: list(map(verbatim, _changes(folded, fold(wording))))
        for wording in regional_wordings(text, pages.reader.languages())
    }
    if numbers := bare_numbers(text):
        plain = text
        for written, bare in numbers.items():
            plain = plain.replace(written, bare)
        needs[plain] = list(map(_in_any_field, numbers.values()))
    counts = pages.counts([AnyOf(tuple(queries)) for queries in needs.values()])
    return [*compress(needs, counts), *_with_parted_compounds(pages, text)]


def _with_parted_compounds(pages: PageWords, text: str) -> list[str]:
    if len(text.split()) > MOST_COMPOUND_WORDS:
        return []
    parted = SPACED_WORD.sub(lambda word: _parted(pages, word[0]), text)
    return [parted] if parted != text else []


def _parted(pages: PageWords, word: str) -> str:
    """Split a compound that no page holds into the two words that most pages hold.

    Other words are returned unchanged.
    """
    cuts = compound_cuts(word.lower(), pages.reader.languages())
    if not cuts or pages.counts([Match("body", "loose", word)])[0]:
        return word
    counts = iter(pages.counts([Match("body", "loose", stem) for _, *stems in cuts for stem in stems]))
    support, at = max(((next(counts) * next(counts), at) for at, _, _ in cuts), key=itemgetter(0))
    return f"{word[:at]} {word[at:]}" if support else word


def _changes(old: str, new: str) -> list[str]:
    """The parts of the new text that differ. Terms often share a character, so each comes with its neighbours too."""
    changed = [
        (start, end) for change, _, _, start, end in SequenceMatcher(a=old, b=new).get_opcodes() if change != "equal"
    ]
    spans = [span for start, end in changed for span in ([(start, end)] if end - start > 1 else _around(start, end))]
    return list(dict.fromkeys(filter(None, (new[start:end].strip() for start, end in spans))))


def _around(start: int, end: int) -> list[tuple[int, int]]:
    return [(max(start - 1, 0), end), (start, end + 1)]


def _in_any_field(text: str) -> Query:
    return AnyOf(tuple(Match(field, "phrase", text) for field in TEXT_FIELDS))
