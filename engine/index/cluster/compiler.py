"""Queries in the cluster's query language, and the stored search template."""

import json
from typing import Any

from engine.index.fields.registry import NAME_FIELDS, TEXT_FIELDS
from engine.index.query import (
    EMBEDDED,
    AnyMarked,
    AnyOf,
    AnyWord,
    BestOf,
    Between,
    Boosted,
    Is,
    Match,
    Prefix,
    Query,
    Where,
)
from engine.index.ranking_profile import Profile
from engine.index.scoring import text_match
from engine.options import PUBLIC

Json = dict[str, Any]

EXACT_FIELDS = [f"{field}.exact" for field in TEXT_FIELDS]
TEMPLATE_FIELDS = ["url", "title", "summary", "site", "category", "language", "content_type", "modified"]


def ranked(query: Query) -> Json:
    return _with_boost(native(query))


def native(query: Query) -> Json:
    match query:
        case Match():
            return _match(query)
        case AnyOf(parts):
            return _any([native(part) for part in parts])
        case BestOf(parts):
            return {"dis_max": {"queries": [native(part) for part in parts]}}
        case AnyWord(text):
            return _any_word(text)
        case AnyMarked(text):
            asked = {"query": text, "analyzer": "ask_marked", "zero_terms_query": "all"}
            return {"multi_match": {"fields": EXACT_FIELDS, **asked}}
        case Prefix(field, prefix):
            return {"prefix": {f"{field}.exact": prefix}}
        case Is(field, values):
            return {"terms": {field: list(values)}}
        case Between(field, low, high):
            return {"range": {field: {name: end for name, end in (("gte", low), ("lt", high)) if end is not None}}}
        case Where(required, refused, scored):
            conditions = {"filter": list(map(native, required)), "must_not": list(map(native, refused))}
            return {"bool": {"must": native(scored) if scored else {"match_all": {}}, **conditions}}
        case Boosted(inner, factors):
            functions = [{"filter": native(condition), "weight": factor} for condition, factor in factors]
            return {"function_score": {"query": native(inner), "functions": functions}}


def template(profile: Profile) -> str:
    """Mustache. Each parameter stands inside a JSON string, where the cluster escapes it."""
    chosen = [Is("groups", ("{{groups}}",)), Is("site", ("{{site}}",)), Is("languages", ("{{language}}",))]
    groups, site, language = (json.dumps(native(condition)) for condition in chosen)
    groups = groups.replace('"{{groups}}"', f'{{{{#groups}}}}"{{{{.}}}}", {{{{/groups}}}}"{PUBLIC}"')
    words = json.dumps(native(text_match("{{q}}", profile, placeholder=True)))
    parts = {
        "WORDS": _section("q", words) + _section("q", '{"match_all": {}}', "^"),
        "FILTERS": _section("site", site + ", ") + _section("language", language + ", ") + groups,
    }
    request = {
        "from": "{{from}}" + _section("from", "0", "^"),
        "size": "{{size}}" + _section("size", "10", "^"),
        "_source": TEMPLATE_FIELDS,
        "collapse": {"field": "result"},
        "query": _with_boost({"bool": {"must": "WORDS", "filter": ["FILTERS"], "must_not": native(EMBEDDED)}}),
    }
    source = json.dumps(request)
    for name, part in parts.items():
        source = source.replace(f'"{name}"', part)
    return source


def _section(name: str, content: str, sign: str = "#") -> str:
    # A brace right beside a tag would read as part of it.
    space = " " if content.startswith("{") else ""
    return "{{" + sign + name + "}}" + space + content + space + "{{/" + name + "}}"


def _with_boost(query: Json) -> Json:
    return {"function_score": {"query": query, "field_value_factor": {"field": "boost"}}}


def _any(parts: list[Json]) -> Json:
    return {"bool": {"should": parts, "minimum_should_match": 1}} if parts else {"match_none": {}}


def _match(match: Match) -> Json:
    options: Json = {"query": match.text, "boost": match.weight}
    match match.way:
        case "phrase" | "near":
            return {"match_phrase": {match.field: {**options, "slop": match.slop}}}
        case "exact":
            return {"match": {f"{match.field}.exact": options}}
        case "name":
            return {"match": {NAME_FIELDS[match.field]: options}}
        case _:
            operator = "and" if match.way == "together" else "or"
            return {"match": {match.field: {**options, "analyzer": "ask_loose", "operator": operator}}}


def _any_word(text: str) -> Json:
    # The analyzer offers an identifier whole and in parts, and the cluster then asks for all of the parts.
    words = {"analyzer": "ask_words", "auto_generate_synonyms_phrase_query": False, "zero_terms_query": "all"}
    ways: list[Json] = [
        {"fields": list(TEXT_FIELDS), **words},
        {"fields": EXACT_FIELDS, "analyzer": "ask_pairs"},
        {"fields": list(NAME_FIELDS.values())},
    ]
    return _any([{"multi_match": {"query": text, **way}} for way in ways])
