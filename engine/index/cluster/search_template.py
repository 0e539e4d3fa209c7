"""The stored search template, which gives a plain request Orbweave's ranking by words."""

import json

from engine.index.cluster.analysis import CONTENT_WORDS
from engine.index.cluster.clause_limit import MOST_CLAUSES, ClauseFitter
from engine.index.cluster.compiler import ClusterCompiler, Json, any_of, whole_words, with_boost
from engine.index.fields.registry import NAME_FIELDS
from engine.index.fields.sort_fields import BOOST, QUESTION_BOOST
from engine.index.query import EMBEDDED, Is, Match
from engine.index.ranking_profile import Profile
from engine.index.scoring import look_up_clauses, question_clauses, text_match
from engine.options import PUBLIC

RETURNED_FIELDS = ["url", "title", "summary", "site", "category", "language", "content_type", "modified"]

_QUERY = "{{q}}"
_CONTENT = "{{content words of q}}"  # becomes the query too, with analyzers that drop its stop and question words


class _TemplateCompiler(ClusterCompiler):
    """Compiles a query whose words are not known yet, so the cluster's own analyzers must find their forms."""

    def _match(self, match: Match) -> Json:
        def asking(analyzer: str, **options: object) -> Json:
            return {"query": match.text, "boost": match.weight, "analyzer": _for(match.text, analyzer), **options}

        match match.way:
            case "exact":
                return {"match": {f"{match.field}.exact": asking("ask_exact")}}
            case "name":
                return {"match": {NAME_FIELDS[match.field]: asking("ask_name")}}
            case "phrase" | "near":
                return {"match_phrase": {match.field: asking("ask_phrase", slop=match.slop)}}
            case _:
                return {"match": {match.field: asking("ask_loose", operator="or" if match.way == "loose" else "and")}}

    def _any_word(self, text: str) -> Json:
        return any_of(whole_words(text, _for(text, "ask_word_forms")))


_native = _TemplateCompiler().native
_fitter = ClauseFitter(_TemplateCompiler(), longest=lambda _: "x " * 250)  # as many words as a query can have


def template(profile: Profile) -> str:
    """The template's Mustache source. Each parameter stands inside a JSON string, where the cluster escapes it."""
    chosen = [Is("groups", ("{{groups}}",)), Is("site", ("{{site}}",)), Is("languages", ("{{language}}",))]
    groups, site, language = (json.dumps(_native(condition)) for condition in chosen)
    groups = groups.replace('"{{groups}}"', f'{{{{#groups}}}}"{{{{.}}}}", {{{{/groups}}}}"{PUBLIC}"')
    words, every_page = json.dumps(_ranking(profile)), json.dumps(with_boost({"match_all": {}}, BOOST))
    parts = {
        "WORDS": _section("q", words.replace(_CONTENT, _QUERY)) + _section("q", every_page, "^"),
        "FILTERS": _section("site", site + ", ") + _section("language", language + ", ") + groups,
    }
    request = {
        "from": "{{from}}" + _section("from", "0", "^"),
        "size": "{{size}}" + _section("size", "10", "^"),
        "_source": RETURNED_FIELDS,
        "collapse": {"field": "result"},
        "query": {"bool": {"must": "WORDS", "filter": ["FILTERS"], "must_not": _native(EMBEDDED)}},
    }
    source = json.dumps(request)
    for name, part in parts.items():
        source = source.replace(f'"{name}"', part)
    return source


def _ranking(profile: Profile) -> Json:
    """The template's ranking query. Mustache can't tell a question from a short query, so an analyzer does that."""
    asked = {"query": _QUERY, "analyzer": "ask_unless_question", "zero_terms_query": "all"}
    is_question = {"match": {NAME_FIELDS["title"]: asked}}
    look_up = text_match(look_up_clauses(_QUERY, profile), _QUERY, profile, has_symbols=True)
    question = text_match(question_clauses(_QUERY, _CONTENT, profile), _CONTENT, profile, has_symbols=True)
    as_question = _fitter.fitted(question, MOST_CLAUSES // 2)
    as_look_up = _fitter.fitted(look_up, MOST_CLAUSES - _fitter.clauses(as_question))
    return any_of(
        [
            {"bool": {"must": with_boost(as_look_up, BOOST), "must_not": is_question}},
            {"bool": {"must": with_boost(as_question, QUESTION_BOOST), "filter": is_question}},
        ]
    )


def _for(text: str, analyzer: str) -> str:
    return analyzer + CONTENT_WORDS if text == _CONTENT else analyzer


def _section(name: str, content: str, sign: str = "#") -> str:
    # A brace right beside a tag would read as part of it.
    space = " " if content.startswith("{") else ""
    return "{{" + sign + name + "}}" + space + content + space + "{{/" + name + "}}"
