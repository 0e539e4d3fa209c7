"""Compiles Orbweave's query tree to tantivy queries.

Most terms of a query are missing from most fields. Looking a term up costs far less than searching for it, so each
part of the tree that can't match becomes `NOTHING` here, and is left out.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from tantivy import FieldType, Occur
from tantivy import Query as Native

from engine.index.embedded.schema import SCHEMA, exact_field, name_term, number_field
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
    Numbered,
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

NOTHING = Native.empty_query()


class TantivyCompiler:
    """Compiles queries for one commit of the index, whose languages and words decide which word forms are looked up."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._pages_with = vocabulary.pages_with
        # One search asks for each of these several times.
        self._any_word = lru_cache(maxsize=200)(lambda text: _any(self._ways_of_any_word(text)))
        self._sum = lru_cache(maxsize=50)(self._compile_sum)
        self._word = lru_cache(maxsize=1000)(self._compile_word)
        self._compounds = lru_cache(maxsize=200)(self._compile_compounds)

    def native(self, query: Query) -> Native:
        match query:
            case Where():
                return self._where(query)
            case Is(field, values) if len(values) > _FEW_VALUES:
                return _term_set(field, values)
            case Is(field, values):
                return _any([self._term(field, value, "basic") for value in values])
            case Match():
                return self._compile_sum((query,))
            case AnyOf(parts):
                return self._sum(parts)
            case BestOf(parts):
                return _best(map(self.native, parts))
            case AnyWord(text):
                return self._any_word(text)
            case AnyMarked(text):
                terms = [self._term(exact_field(field), token) for token in marked(text) for field in TEXT_FIELDS]
                return _any(terms) if terms else Native.all_query()
            case Prefix(field, prefix):
                return Native.regex_query(SCHEMA, exact_field(field), re.sub(r"([.+])", r"\\\1", prefix) + ".*")
            case Numbered(field, word):
                name = exact_field(field)
                return _any(self._term(name, term) for term in self._vocabulary.numbered(name, word))
            case Between(field, low, high):
                return Native.range_query(SCHEMA, field, FieldType.Integer, low, None if high is None else high - 1)
            case InRange(spec, low, high):
                last = math.inf if high is None else math.nextafter(high, -math.inf)
                first = -math.inf if low is None else float(low)
                return Native.range_query(SCHEMA, number_field(spec), FieldType.Float, first, last)
            case PageScores(scores):
                pages = ((Native.term_query(SCHEMA, "id", page_id, "basic"), score) for page_id, score in scores)
                return _any(Native.const_score_query(page, score) for page, score in pages)
            case Boosted(inner, factors):
                return scaled(self.native(inner), [(self.native(condition), factor) for condition, factor in factors])

    def ways(self, query: Query) -> Iterable[Native]:
        """Queries that together match the pages of this one. Each is compiled only when it is asked for."""
        return self._ways_of_any_word(query.text) if isinstance(query, AnyWord) else [self.native(query)]

    def _where(self, where: Where) -> Native:
        required, refused, scored = where.required, where.refused, where.scored
        # tantivy copies a query each time that it is put into another, so nested conditions go into one.
        while isinstance(scored, Where) and scored.scored:
            required, refused, scored = scored.required + required, scored.refused + refused, scored.scored
        if not (conditions := _possible(map(self.native, required))) and required:
            return NOTHING
        return narrowed(self.native(scored) if scored else None, conditions, map(self.native, refused))

    def _term(self, field: str, term: str | int, detail: str = "freq") -> Native:
        return Native.term_query(SCHEMA, field, term, detail) if self._pages_with(field, term) else NOTHING

    def _compile_sum(self, parts: tuple[Query, ...]) -> Native:
        """A term or word that several clauses ask for is read once, with the sum of their weights."""
        weights: dict[tuple[str, str | QueryWord], float] = defaultdict(float)
        others = []
        for part in parts:
            if not isinstance(part, Match):
                others.append(self.native(part))
            elif whole := self._several_words(part):
                others.append(_weighted(whole, part.weight))
            else:
                for key in self._single_words(part):
                    weights[key] += part.weight
        singles = (
            _weighted(self._term(field, word) if isinstance(word, str) else self._word(field, word), weight)
            for (field, word), weight in weights.items()
        )
        return _any([*singles, *others])

    def _several_words(self, match: Match) -> Native | None:
        """The query for a way of matching that needs all its words. None where each word scores by itself."""
        if match.way in ("phrase", "near") and len(loose := tokens(match.text).loose) > 1:
            is_possible = all(self._pages_with(match.field, token) for token in loose)
            return Native.phrase_query(SCHEMA, match.field, [*loose], match.slop) if is_possible else NOTHING
        if match.way in ("phrase", "near", "together") and len(asked := self._query_words(match.text)) > 1:
            return _all(self._word(match.field, word) for word in asked)
        return None

    def _single_words(self, match: Match) -> Sequence[tuple[str, str | QueryWord]]:
        if match.way == "name":
            return [(NAME_FIELDS[match.field], name_term(tokens(match.text).name))]
        if match.way == "exact":
            return [(exact_field(match.field), token) for token in tokens(match.text).exact]
        return [(match.field, word) for word in self._query_words(match.text)]

    def _query_words(self, text: str) -> tuple[QueryWord, ...]:
        return query_words(text, self._vocabulary.languages)

    def _compile_word(self, field: str, word: QueryWord) -> Native:
        """Scores as the best of the word's forms that the field holds."""
        terms = [(exact_field(field) if is_tagged_stem(one) else field, stem(one)) for one in word.spellings]
        if len(terms) == 1:
            ways = [self._term(*terms[0])]
        else:
            forms = [_weighted(self._term(*term), by) for term, by in self._vocabulary.blended(terms).items()]
            ways = [Native.disjunction_max_query(forms, _SECOND_FORM)] if len(forms) > 1 else forms
        ways += filter(None, (self._compounds(exact_field(field), part) for part in word.parts_in(field)))
        return _best(ways)

    def _compile_compounds(self, field: str, part: Part) -> Native | None:
        # One query for a set of terms takes longer to build than a few dozen queries for one term each.
        terms = [Native.term_query(SCHEMA, field, term, "basic") for term in self._vocabulary.compounds(field, part)]
        return Native.const_score_query(_any(terms), compound_score(self._vocabulary.pages)) if terms else None

    def _ways_of_any_word(self, text: str) -> Iterator[Native]:
        telling, others = matching_words(text, self._vocabulary.languages)
        wanted = words(telling)
        if telling and ENGLISH_STOP_WORDS.issuperset(wanted):
            yield Native.all_query()
            return
        for word in dict.fromkeys(wanted):
            if len(word) == 2 and UNSPACED_RUN.match(word):
                yield from (self._term(exact_field(field), word) for field in TEXT_FIELDS)
            elif parts := tokens(word).loose:
                yield from (self._all_terms(field, parts) for field in TEXT_FIELDS if self._pages_with(field, parts[0]))
        name = name_term(tokens(telling).name)
        yield from (self._term(field, name) for field in NAME_FIELDS.values())
        yield from (self._word(field, word) for word in others for field in TEXT_FIELDS)

    def _all_terms(self, field: str, terms: list[str]) -> Native:
        """The pages with all the terms, of which the field is known to hold the first."""
        if not all(self._pages_with(field, term) for term in terms[1:]):
            return NOTHING
        return _joined(Occur.Must, [Native.term_query(SCHEMA, field, term, "freq") for term in terms])


def narrowed(scored: Native | None, required: Iterable[Native] = (), refused: Iterable[Native] = ()) -> Native:
    """Add filter conditions to a query, without changing its scores. With no query to score, each match scores 1."""
    required = list(required)
    if scored is NOTHING or any(condition is NOTHING for condition in required):
        return NOTHING
    conditions = [(Occur.Must, Native.const_score_query(condition, 0.0)) for condition in required]
    first = [(Occur.Must, scored or Native.all_query())] if scored or not conditions else []
    conditions += [(Occur.MustNot, condition) for condition in refused if condition is not NOTHING]
    if scored and not conditions:
        return scored
    query = Native.boolean_query([*first, *conditions])
    return query if scored else Native.const_score_query(query, 1.0)


def scaled(query: Native, factors: list[tuple[Native, float]], otherwise: float = 1.0) -> Native:
    """Multiply scores by a factor for each condition.

    tantivy can't multiply queries, so the query is repeated for each.
    """
    parts = [_weighted(narrowed(query, [condition]), factor) for condition, factor in factors]
    rest = narrowed(query, refused=[condition for condition, _ in factors])
    return _any([_weighted(rest, otherwise), *parts])


def _weighted(query: Native, weight: float) -> Native:
    return query if query is NOTHING or weight == 1 else Native.boost_query(query, weight)


def _any(queries: Iterable[Native]) -> Native:
    return _joined(Occur.Should, [query for query in queries if query is not NOTHING])


def _all(queries: Iterable[Native]) -> Native:
    return _joined(Occur.Must, _possible(queries))


def _best(queries: Iterable[Native]) -> Native:
    parts = [query for query in queries if query is not NOTHING]
    return Native.disjunction_max_query(parts) if len(parts) > 1 else _any(parts)


def _possible(queries: Iterable[Native]) -> list[Native]:
    """All the queries, or none if one of them can't match. Those after that one are not compiled."""
    parts = []
    for query in queries:
        if query is NOTHING:
            return []
        parts.append(query)
    return parts


def _joined(occur: Occur, parts: list[Native]) -> Native:
    if len(parts) > 1:
        return Native.boolean_query([(occur, part) for part in parts])
    return parts[0] if parts else NOTHING


@lru_cache(maxsize=16)
def _term_set(field: str, values: tuple[str | int, ...]) -> Native:
    return Native.term_set_query(SCHEMA, field, values)
