"""Compiles Orbweave's query tree to the cluster's query DSL."""

from typing import Any

from engine.field_specs import FieldType
from engine.index.cluster.analysis import EITHER
from engine.index.fields.page_field_encoding import value_field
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
from engine.text.folding import fold
from engine.text.stemming import stem
from engine.text.tokens import UNSPACED_RUN, tokens
from engine.text.word_forms import QueryWord, compound_score, matching_words, query_words
from engine.timestamps import iso

Json = dict[str, Any]

EXACT_FIELDS = [f"{field}.exact" for field in TEXT_FIELDS]


class ClusterCompiler:
    """Compiles queries for one index, given its number of pages and its languages."""

    def __init__(self, languages: tuple[str, ...] = (), pages: int = 0) -> None:
        self.languages, self._pages = languages, pages

    def native(self, query: Query) -> Json:
        match query:
            case Match():
                return self._match(query)
            case AnyOf(parts):
                return any_of([self.native(part) for part in parts])
            case BestOf(parts):
                return {"dis_max": {"queries": [self.native(part) for part in parts]}}
            case AnyWord(text):
                return self._any_word(text)
            case AnyMarked(text):
                asked = {"query": text, "analyzer": "ask_marked", "zero_terms_query": "all"}
                return {"multi_match": {"fields": EXACT_FIELDS, **asked}}
            case Prefix(field, prefix):
                return {"prefix": {f"{field}.exact": prefix}}
            case Numbered(field, word):
                return {"regexp": {f"{field}.exact": f"{word}[0-9].*"}}
            case Is(field, values):
                return {"terms": {field: list(values)}}
            case Between(field, low, high):
                return {"range": {field: {name: end for name, end in (("gte", low), ("lt", high)) if end is not None}}}
            case InRange(spec, low, high):
                ends: Json = {name: end for name, end in (("gte", low), ("lt", high)) if end is not None}
                if spec.type is FieldType.DATE:
                    ends = {name: iso(end) for name, end in ends.items()}
                return {"range": {value_field(spec.name): ends}}
            case PageScores(scores):
                # One clause however many pages there are, since a cluster limits the clauses of a query.
                by_id = {str(page_id): score for page_id, score in scores}
                script = {"source": "params.scores[Long.toString(doc['id'].value)]", "params": {"scores": by_id}}
                return {"script_score": {"query": {"terms": {"id": list(by_id)}}, "script": script}}
            case Where(required, refused, scored):
                conditions = {"filter": list(map(self.native, required)), "must_not": list(map(self.native, refused))}
                return {"bool": {"must": self.native(scored) if scored else {"match_all": {}}, **conditions}}
            case Boosted(inner, factors):
                functions = [{"filter": self.native(condition), "weight": factor} for condition, factor in factors]
                return {"function_score": {"query": self.native(inner), "functions": functions}}

    def _match(self, match: Match) -> Json:
        options: Json = {"query": match.text, "boost": match.weight}
        match match.way:
            case "exact":
                return {"match": {f"{match.field}.exact": options}}
            case "name":
                return {"match": {NAME_FIELDS[match.field]: options}}
            case "phrase" | "near" if self._is_phrase(match.text):
                return {"match_phrase": {match.field: {**options, "slop": match.slop}}}
            case _:
                return self._words(match, "or" if match.way == "loose" else "and")

    def _is_phrase(self, text: str) -> bool:
        return len(tokens(text).loose) > 1

    def _words(self, match: Match, operator: str) -> Json:
        asked = query_words(match.text, self.languages)
        if not any(word.parts_in(match.field) for word in asked):
            options = {"operator": operator, "boost": match.weight}
            return {"match": {match.field: _spellings(*asked) | options}}
        each = [
            {"dis_max": {"queries": [{"match": {match.field: _spellings(word)}}, *self._compounds(match.field, word)]}}
            for word in asked
        ]
        return {"bool": {"must" if operator == "and" else "should": each, "boost": match.weight}}

    def _compounds(self, field: str, word: QueryWord) -> list[Json]:
        """The clause that finds a word inside compound words, in all languages at once. Empty if none applies."""
        inside = {"regexp": {field: "|".join(part.pattern for part in word.parts_in(field))}}
        scored = {"constant_score": {"filter": inside, "boost": compound_score(self._pages)}}
        return [scored] if word.parts_in(field) else []

    def _any_word(self, text: str) -> Json:
        telling, others = matching_words(text, self.languages)
        ways = whole_words(telling, "ask_words", pairs=bool(UNSPACED_RUN.search(fold(telling)))) if telling else []
        if terms := [stem(spelling) for word in others for spelling in word.spellings]:
            ways += ({"terms": {field: terms}} for field in TEXT_FIELDS)
        return any_of(
            [*ways, *(way for word in others for field in TEXT_FIELDS for way in self._compounds(field, word))]
        )


def with_boost(query: Json, field: str) -> Json:
    return {"function_score": {"query": query, "field_value_factor": {"field": field}}}


def any_of(parts: list[Json]) -> Json:
    return {"bool": {"should": parts, "minimum_should_match": 1}} if parts else {"match_none": {}}


def _spellings(*asked: QueryWord) -> Json:
    """The clause for all spellings of one word, which the cluster scores as a single term."""
    return {"query": " ".join(EITHER.join(word.spellings) for word in asked), "analyzer": "ask_spellings"}


def whole_words(text: str, analyzer: str, *, pairs: bool = True) -> list[Json]:
    """Clauses that match any word of a text.

    `pairs` also matches Chinese, which costs one more clause for each field.
    """
    # The analyzer offers an identifier whole and in parts, and the cluster then asks for all of the parts.
    words = {"analyzer": analyzer, "auto_generate_synonyms_phrase_query": False, "zero_terms_query": "all"}
    ways: list[Json] = [
        {"fields": list(TEXT_FIELDS), **words},
        {"fields": list(NAME_FIELDS.values())},
    ]
    if pairs:
        ways.append({"fields": EXACT_FIELDS, "analyzer": "ask_pairs"})
    return [{"multi_match": {"query": text, **way}} for way in ways]
