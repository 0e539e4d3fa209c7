"""The query language. Whatever is not an operator is words, so no query is a syntax error."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from engine.field_specs import FieldSpec
from engine.search import field_conditions
from engine.text.symbols import leading_option, symbols_in
from engine.text.tokens import tokens

WORD, PHRASE = "word", "phrase"
OPTION = "option"  # of a command, such as -Wall. The parser can't tell it from an exclusion: see `may_be_option`.
FIELD = "field"  # a filter by one of the pages' own fields
OPERATORS = ("site", "lang", "filetype", "intitle", "before", "after")

# As in `grep -v`. Refusing the letter would refuse the very page that explains the option.
_SHORT_OPTION = re.compile(r"-[A-Za-z]")


class _Syntax(NamedTuple):
    term: re.Pattern[str]
    group: re.Pattern[str]
    grouping: re.Pattern[str]  # what makes parentheses a group, if it stands inside them


@lru_cache(maxsize=64)
def _syntax(field_names: tuple[str, ...]) -> _Syntax:
    names = "|".join(map(re.escape, (*OPERATORS, *field_names)))
    term = rf"""(?P<sign>(?<!\S)[-+](?=[\w"“「.]))?
    (?:(?P<operator>{names})[:：](?=\S)(?!:|//))?
    (?:["“”„「＂](?P<quoted>[^"“”」＂]*)["“”」＂] | (?P<bare>["“”„＂]?[^\s"“„「＂]+))"""
    group = rf"""(?<!\S)(?:(?P<sign>[-+]|(?<=\s)NOT\s+))?(?i:(?P<operator>{names})[:：])?
    [(（](?P<inner>[^()（）]+)[)）](?!\S)"""
    grouping = rf"\sOR\s|\sAND\s|(?<!\S)-?(?i:{names})[:：]\S"
    return _Syntax(re.compile(term, re.VERBOSE | re.IGNORECASE), re.compile(group, re.VERBOSE), re.compile(grouping))


@dataclass(frozen=True, slots=True)
class Term:
    kind: str  # WORD, PHRASE, FIELD or an operator
    text: str
    span: tuple[int, int]  # of `text` in the query
    required: bool = True
    refused: bool = False
    field: str = ""  # its name, if the kind is FIELD
    insisted: bool = False  # it has a plus or an AND, so another value of its field is no alternative to it

    @property
    def scored(self) -> bool:
        return self.kind in (WORD, PHRASE, OPTION, "intitle") and not self.refused


Choice = tuple[Term, ...]  # terms that OR joins, or one alone


def parse(query: str, fields: Mapping[str, FieldSpec] | None = None) -> list[Choice]:
    """The terms of a query, in order. Those that OR joins are one choice. The names of `fields` are operators too."""
    fields = {name: spec for name, spec in (fields or {}).items() if spec.is_filterable}
    syntax = _syntax(tuple(fields))
    groups = _groups(query, syntax)
    terms = _negated([term for match in syntax.term.finditer(_opened(query, groups)) if (term := _term(match, fields))])
    joints = _joints(terms)
    choices: list[Choice] = []
    for at, term in enumerate(terms):
        if at in joints:
            continue
        if "AND" in (joints.get(at - 1), joints.get(at + 1)):
            term = replace(term, required=True, insisted=True)
        group = next((one for one in groups if one.start("inner") <= term.span[0] < one.end("inner")), None)
        if group:
            term = _as_member(term, group, fields)
        # `-(a OR b)` is neither, and so two conditions.
        if joints.get(at - 1) == "OR" and not (group and term.refused):
            choices[-1] += (term,)
        else:
            choices.append((term,))
    return choices


def scored_text(choices: list[Choice]) -> str:
    """All the words that a hit may be ranked and highlighted by."""
    return " ".join(term.text for choice in choices for term in choice if term.scored)


def may_be_option(query: str, term: Term) -> bool:
    """Whether an excluded word could be meant as an option, as in `gcc -Wall` or `gcc -std=c99`."""
    has_dash = term.refused and query[: term.span[0]].endswith("-")
    return term.kind == WORD and has_dash and bool(leading_option(f"-{term.text}"))


def day(text: str) -> int | None:
    """The start of 2026, 2026-01 or 2026-01-31, in seconds since the epoch."""
    period = field_conditions.period(text)
    return period and period[0]


def _term(match: re.Match[str], fields: Mapping[str, FieldSpec]) -> Term | None:
    part = "bare" if match["quoted"] is None else "quoted"
    text, sign, operator = match[part], match["sign"], (match["operator"] or "").lower()
    if _SHORT_OPTION.fullmatch(match[0]) or _is_bad_value(operator, text, fields):
        return Term(WORD, match[0], match.span(), required=False)
    kind = operator if operator in OPERATORS else WORD if part == "bare" else PHRASE
    if not text.strip():
        return None
    if operator in fields:
        return Term(FIELD, text, match.span(part), refused=sign == "-", field=operator, insisted=sign == "+")
    if kind in (WORD, PHRASE, "intitle") and not (tokens(text).loose or (part == "quoted" and symbols_in(text))):
        return Term(WORD, text, match.span(part), required=False)
    return Term(kind, text, match.span(part), required=kind != WORD or bool(sign), refused=sign == "-")


def _groups(query: str, syntax: _Syntax) -> list[re.Match[str]]:
    """Parentheses that go with an operator. Others, as in `sqrt (-1)` or inside quotes, are punctuation."""
    return [
        group
        for group in syntax.group.finditer(query)
        if (group["sign"] or group["operator"] or syntax.grouping.search(group["inner"]))
        and not any(term.start("quoted") <= group.start() < term.end("quoted") for term in syntax.term.finditer(query))
    ]


def _opened(query: str, groups: list[re.Match[str]]) -> str:
    """The query with only the inside of each group, and each term still in its place."""
    for group in groups:
        inner = " " * (group.start("inner") - group.start()) + group["inner"] + " "
        query = query[: group.start()] + inner + query[group.end() :]
    return query


def _as_member(term: Term, group: re.Match[str], fields: Mapping[str, FieldSpec]) -> Term:
    """The term with the sign and the operator of its group applied to it."""
    if not tokens(term.text).loose:
        return term
    operator = (group["operator"] or "").lower()
    if term.kind in (WORD, PHRASE) and not _is_bad_value(operator, term.text, fields):
        if operator in fields:
            term = replace(term, kind=FIELD, field=operator, required=True)
        elif operator in OPERATORS:
            term = replace(term, kind=operator, required=True)
    if group["sign"]:
        term = replace(term, required=True, refused=term.refused != (group["sign"] != "+"))
    return term


def _is_bad_value(operator: str, text: str, fields: Mapping[str, FieldSpec]) -> bool:
    if operator in fields:
        return field_conditions.condition(fields[operator], text) is None
    return operator in ("before", "after") and day(text) is None


def _negated(terms: list[Term]) -> list[Term]:
    """Apply NOT as a minus sign. It is an ordinary word at the start of a query, or before capitals as in NOT NULL."""
    read: list[Term] = []
    for term in terms:
        follows_not = len(read) > 1 and read[-1].text == "NOT" and not read[-1].required
        if follows_not and tokens(term.text).loose and not (term.kind == WORD and term.text.isupper()):
            read[-1] = replace(term, required=True, refused=True)
        else:
            read.append(term)
    return read


def _joints(terms: list[Term]) -> dict[int, str]:
    """The places of OR and AND. At either end of a query, or after another, they are words."""
    joints: dict[int, str] = {}
    for at, (term, _following) in enumerate(pairwise(terms)):
        if at and at - 1 not in joints and term.text in ("OR", "AND") and not term.required:
            joints[at] = term.text
    return joints
