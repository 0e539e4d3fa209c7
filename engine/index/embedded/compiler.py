"""Compiles Orbweave's query tree to tantivy queries."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tantivy import FieldType, Occur
from tantivy import Query as Native

from engine.index.embedded.schema import SCHEMA, exact_field, number_field
from engine.index.embedded.vocabulary import Vocabulary
from engine.index.fields.registry import NAME_FIELDS, TEXT_FIELDS
from engine.index.query import (
    AnyMarked,
    AnyOf,
    AnyWord,
    BestOf,
    Between,
    Boosted,
    InRange,
    Is,
    Match,
    PageScores,
    Prefix,
    Query,
    Where,
)
from engine.text.stemming import stem
from engine.text.stop_words import ENGLISH_STOP_WORDS
from engine.text.tokens import UNSPACED_RUN, marked, tokens, words
from engine.text.word_forms import Part, QueryWord, compound_score, is_tagged_stem, matching_words, query_words

# Lucene adds up the counts of a word's forms, which tantivy can't. With this share of a second form, scores are alike.
_SECOND_FORM = 0.3
_FEW_VALUES = 16  # more are looked up faster as one set than as a query each


class TantivyCompiler:
    """Compiles queries for one commit of the index, whose languages and words decide which word forms are looked up."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        # One search asks for each of these several times.
        self._any_word = lru_cache(maxsize=200)(self._compile_any_word)
        self._sum = lru_cache(maxsize=50)(self._compile_sum)
        self._word = lru_cache(maxsize=1000)(self._compile_word)
        self._compounds = lru_cache(maxsize=200)(self._compile_compounds)

    def native(self, query: Query) -> Native:
        match query:
            case Match():
                return self._sum((query,))
            case AnyOf(parts):
                return self._sum(parts)
            case BestOf(parts):
                return Native.disjunction_max_query([self.native(part) for part in parts])
            case AnyWord(text):
                return self._any_word(text)
            case AnyMarked(text):
                terms = [_term(exact_field(field), token) for token in marked(text) for field in TEXT_FIELDS]
                return _any(terms) if terms else Native.all_query()
            case Prefix(field, prefix):
                return Native.regex_query(SCHEMA, exact_field(field), re.sub(r"([.+])", r"\\\1", prefix) + ".*")
            case Is(field, values) if len(values) > _FEW_VALUES:
                return _term_set(field, values)
            case Is(field, values):
                return _any(Native.term_query(SCHEMA, field, value, "basic") for value in values)
            case Between(field, low, high):
                return Native.range_query(SCHEMA, field, FieldType.Integer, low, None if high is None else high - 1)
            case InRange(spec, low, high):
                last = math.inf if high is None else math.nextafter(high, -math.inf)
                first = -math.inf if low is None else float(low)
                return Native.range_query(SCHEMA, number_field(spec), FieldType.Float, first, last)
            case PageScores(scores):
                pages = ((Native.term_query(SCHEMA, "id", page_id, "basic"), score) for page_id, score in scores)
                return _any(Native.const_score_query(page, score) for page, score in pages)
            case Where(required, refused, scored):
                return narrowed(
                    self.native(scored) if scored else None, map(self.native, required), map(self.native, refused)
                )
            case Boosted(inner, factors):
                return scaled(self.native(inner), [(self.native(condition), factor) for condition, factor in factors])

    def _compile_sum(self, parts: tuple[Query, ...]) -> Native:
        """A term or word that several clauses ask for is read once, with the sum of their weights."""
        weights: dict[tuple[str, str | QueryWord], float] = defaultdict(float)
        others = []
        for part in parts:
            if not isinstance(part, Match):
                others.append(self.native(part))
            elif whole := self._several_words(part):
                others.append(Native.boost_query(whole, part.weight))
            else:
                for key in self._single_words(part):
                    weights[key] += part.weight
        singles = (
            Native.boost_query(_term(field, word) if isinstance(word, str) else self._word(field, word), weight)
            for (field, word), weight in weights.items()
        )
        return _any([*singles, *others])

    def _several_words(self, match: Match) -> Native | None:
        """The query for a way of matching that needs all its words. None where each word scores by itself."""
        if match.way in ("phrase", "near") and len(loose := tokens(match.text).loose) > 1:
            return Native.phrase_query(SCHEMA, match.field, [*loose], match.slop)
        if match.way in ("phrase", "near", "together") and len(asked := self._query_words(match.text)) > 1:
            return _all(self._word(match.field, word) for word in asked)
        return None

    def _single_words(self, match: Match) -> Sequence[tuple[str, str | QueryWord]]:
        if match.way == "name":
            return [(NAME_FIELDS[match.field], tokens(match.text).name)]
        if match.way == "exact":
            return [(exact_field(match.field), token) for token in tokens(match.text).exact]
        return [(match.field, word) for word in self._query_words(match.text)]

    def _query_words(self, text: str) -> tuple[QueryWord, ...]:
        return query_words(text, self._vocabulary.languages)

    def _compile_word(self, field: str, word: QueryWord) -> Native:
        """Scores as the best of the word's forms that the field holds."""
        terms = [(exact_field(field) if is_tagged_stem(one) else field, stem(one)) for one in word.spellings]
        if len(terms) == 1:
            ways = [_term(*terms[0])]
        else:
            forms = [Native.boost_query(_term(*term), by) for term, by in self._vocabulary.blended(terms).items()]
            ways = [Native.disjunction_max_query(forms, _SECOND_FORM)] if len(forms) > 1 else forms
        ways += filter(None, (self._compounds(exact_field(field), part) for part in word.parts_in(field)))
        return Native.disjunction_max_query(ways) if len(ways) > 1 else _any(ways)

    def _compile_compounds(self, field: str, part: Part) -> Native | None:
        # One query for a set of terms takes longer to build than a few dozen queries for one term each.
        terms = [Native.term_query(SCHEMA, field, term, "basic") for term in self._vocabulary.compounds(field, part)]
        return Native.const_score_query(_any(terms), compound_score(self._vocabulary.pages)) if terms else None

    def _compile_any_word(self, text: str) -> Native:
        telling, others = matching_words(text, self._vocabulary.languages)
        wanted = words(telling)
        if telling and ENGLISH_STOP_WORDS.issuperset(wanted):
            return Native.all_query()
        ways = [_term(field, tokens(telling).name) for field in NAME_FIELDS.values()]
        for word in dict.fromkeys(wanted):
            if len(word) == 2 and UNSPACED_RUN.match(word):
                ways += [_term(exact_field(field), word) for field in TEXT_FIELDS]
            elif parts := tokens(word).loose:
                ways += [_all(_term(field, part) for part in parts) for field in TEXT_FIELDS]
        return _any([*ways, *(self._word(field, word) for word in others for field in TEXT_FIELDS)])


def narrowed(scored: Native | None, required: Iterable[Native] = (), refused: Iterable[Native] = ()) -> Native:
    """Add filter conditions to a query, without changing its scores. With no query to score, each match scores 1."""
    conditions = [(Occur.Must, Native.const_score_query(condition, 0.0)) for condition in required]
    first = [(Occur.Must, scored or Native.all_query())] if scored or not conditions else []
    query = Native.boolean_query([*first, *conditions, *((Occur.MustNot, condition) for condition in refused)])
    return query if scored else Native.const_score_query(query, 1.0)


def scaled(query: Native, factors: list[tuple[Native, float]], otherwise: float = 1.0) -> Native:
    """Multiply scores by a factor for each condition.

    tantivy can't multiply queries, so the query is repeated for each.
    """
    parts = [Native.boost_query(narrowed(query, [condition]), factor) for condition, factor in factors]
    rest = narrowed(query, refused=[condition for condition, _ in factors])
    return _any([Native.boost_query(rest, otherwise), *parts])


def _any(queries: Iterable[Native]) -> Native:
    parts = list(queries)
    return parts[0] if len(parts) == 1 else Native.boolean_query([(Occur.Should, part) for part in parts])


@lru_cache(maxsize=16)
def _term_set(field: str, values: tuple[str | int, ...]) -> Native:
    return Native.term_set_query(SCHEMA, field, values)


def _all(queries: Iterable[Native]) -> Native:
    parts = list(queries)
    return parts[0] if len(parts) == 1 else Native.boolean_query([(Occur.Must, part) for part in parts])


def _term(field: str, term: str) -> Native:
    return Native.term_query(SCHEMA, field, term, "freq")
