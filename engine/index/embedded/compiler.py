"""Queries in tantivy's terms."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from tantivy import FieldType, Occur
from tantivy import Query as Native

from engine.index.embedded.schema import SCHEMA
from engine.index.fields.registry import NAME_FIELDS, TEXT_FIELDS
from engine.index.query import AnyMarked, AnyOf, AnyWord, BestOf, Between, Boosted, Is, Match, Prefix, Query, Where
from engine.text.tokens import MOST_TOKENS, STOP_WORDS, UNSPACED_RUN, marked, tokens, words

_FEW_VALUES = 16  # more are looked up faster as one set than as a query each


def native(query: Query) -> Native:
    match query:
        case Match():
            return _sum([query])
        case AnyOf(parts):
            return _sum(parts)
        case BestOf(parts):
            return Native.disjunction_max_query([native(part) for part in parts])
        case AnyWord(text):
            return _any_word(text)
        case AnyMarked(text):
            terms = [_term(f"{field}.exact", token) for token in marked(text) for field in TEXT_FIELDS]
            return _any(terms) if terms else Native.all_query()
        case Prefix(field, prefix):
            return Native.regex_query(SCHEMA, f"{field}.exact", re.sub(r"([.+])", r"\\\1", prefix) + ".*")
        case Is(field, values) if len(values) > _FEW_VALUES:
            return _term_set(field, values)
        case Is(field, values):
            return _any(Native.term_query(SCHEMA, field, value, "basic") for value in values)
        case Between(field, low, high):
            return Native.range_query(SCHEMA, field, FieldType.Integer, low, None if high is None else high - 1)
        case Where(required, refused, scored):
            return narrowed(native(scored) if scored else None, map(native, required), map(native, refused))
        case Boosted(inner, factors):
            return scaled(native(inner), [(native(condition), factor) for condition, factor in factors])


def narrowed(scored: Native | None, required: Iterable[Native] = (), refused: Iterable[Native] = ()) -> Native:
    """The conditions add nothing to the score. With nothing to score, each match scores 1."""
    conditions = [(Occur.Must, Native.const_score_query(condition, 0.0)) for condition in required]
    first = [(Occur.Must, scored or Native.all_query())] if scored or not conditions else []
    query = Native.boolean_query([*first, *conditions, *((Occur.MustNot, condition) for condition in refused)])
    return query if scored else Native.const_score_query(query, 1.0)


def scaled(query: Native, factors: list[tuple[Native, float]], otherwise: float = 1.0) -> Native:
    """tantivy can't multiply two queries' scores, so the query is asked once for each factor's pages."""
    parts = [Native.boost_query(narrowed(query, [condition]), factor) for condition, factor in factors]
    rest = narrowed(query, refused=[condition for condition, _ in factors])
    return _any([Native.boost_query(rest, otherwise), *parts])


def _any(queries: Iterable[Native]) -> Native:
    parts = list(queries)
    return parts[0] if len(parts) == 1 else Native.boolean_query([(Occur.Should, part) for part in parts])


@lru_cache(maxsize=16)
def _term_set(field: str, values: tuple[str | int, ...]) -> Native:
    return Native.term_set_query(SCHEMA, field, values)


def _all(field: str, terms: Iterable[str]) -> Native:
    return Native.boolean_query([(Occur.Must, _term(field, term)) for term in terms])


def _term(field: str, term: str) -> Native:
    return Native.term_query(SCHEMA, field, term, "freq")


def _sum(parts: Iterable[Query]) -> Native:
    """A term that several clauses ask for is read once, with the sum of their weights."""
    weights: dict[tuple[str, str], float] = defaultdict(float)
    others = []
    for part in parts:
        if not isinstance(part, Match):
            others.append(native(part))
            continue
        field, terms = _terms(part)
        if len(terms) < 2 or part.way in ("loose", "exact"):
            for term in terms:
                weights[field, term] += part.weight
        elif part.way == "together":
            others.append(Native.boost_query(_all(field, terms), part.weight))
        else:
            others.append(Native.boost_query(Native.phrase_query(SCHEMA, field, [*terms], part.slop), part.weight))
    return _any([*(Native.boost_query(_term(*key), weight) for key, weight in weights.items()), *others])


def _terms(match: Match) -> tuple[str, list[str]]:
    loose, exact, name = tokens(match.text)
    if match.way == "name":
        return NAME_FIELDS[match.field], [name]
    if match.way == "exact":
        return f"{match.field}.exact", exact
    return match.field, loose if match.way in ("phrase", "near") else loose[:MOST_TOKENS]


@lru_cache(maxsize=200)
def _any_word(text: str) -> Native:
    wanted = words(text)
    if STOP_WORDS.issuperset(wanted):
        return Native.all_query()
    ways = [_term(field, tokens(text).name) for field in NAME_FIELDS.values()]
    for word in dict.fromkeys(wanted):
        if len(word) == 2 and UNSPACED_RUN.match(word):
            ways += [_term(f"{field}.exact", word) for field in TEXT_FIELDS]
        elif parts := tokens(word).loose:
            ways += [_all(field, parts) if len(parts) > 1 else _term(field, parts[0]) for field in TEXT_FIELDS]
    return _any(ways)
