"""The query language. Whatever is not an operator is words, so no query is a syntax error."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise

from engine.index.fields.registry import PUBLIC_FIELDS
from engine.text.symbols import leading_option, symbols_in
from engine.text.tokens import tokens

WORD, PHRASE = "word", "phrase"
OPTION = "option"  # of a command, such as -Wall. The parser can't tell it from an exclusion: see `may_be_option`.
OPERATORS = ("site", "lang", "filetype", "intitle", "before", "after", *PUBLIC_FIELDS)

_TERM = re.compile(
    rf"""(?P<sign>(?<!\S)[-+](?=[\w"“「.]))?
    (?:(?P<operator>{"|".join(OPERATORS)})[:：](?=\S))?
    (?:["“”„「＂](?P<quoted>[^"“”」＂]*)["“”」＂] | (?P<bare>["“”„＂]?[^\s"“„「＂]+))""",
    re.VERBOSE | re.IGNORECASE,
)
_GROUP = re.compile(
    rf"""(?<!\S)(?:(?P<sign>[-+]|(?<=\s)NOT\s+))?(?i:(?P<operator>{"|".join(OPERATORS)})[:：])?
    [(（](?P<inner>[^()（）]+)[)）](?!\S)""",
    re.VERBOSE,
)
_GROUPING = re.compile(rf"\sOR\s|\sAND\s|(?<!\S)-?(?i:{'|'.join(OPERATORS)})[:：]\S")
# As in `grep -v`. Refusing the letter would refuse the very page that explains the option.
_SHORT_OPTION = re.compile(r"-[A-Za-z]")
_DATE = re.compile(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?")


@dataclass(frozen=True, slots=True)
class Term:
    kind: str  # WORD, PHRASE or an operator
    text: str
    span: tuple[int, int]  # of `text` in the query
    required: bool = True
    refused: bool = False

    @property
    def scored(self) -> bool:
        return self.kind in (WORD, PHRASE, OPTION, "intitle") and not self.refused


Choice = tuple[Term, ...]  # terms that OR joins, or one alone


def parse(query: str) -> list[Choice]:
    """The terms of a query, in order. Those that OR joins are one choice."""
    groups = _groups(query)
    terms = _negated([term for match in _TERM.finditer(_opened(query, groups)) if (term := _term(match))])
    joints = _joints(terms)
    choices: list[Choice] = []
    for at, term in enumerate(terms):
        if at in joints:
            continue
        if "AND" in (joints.get(at - 1), joints.get(at + 1)):
            term = replace(term, required=True)
        group = next((one for one in groups if one.start("inner") <= term.span[0] < one.end("inner")), None)
        if group:
            term = _as_member(term, group)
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
    match = _DATE.fullmatch(text)
    try:
        return match and int(datetime(int(match[1]), int(match[2] or 1), int(match[3] or 1), tzinfo=UTC).timestamp())
    except ValueError:
        return None


def _term(match: re.Match[str]) -> Term | None:
    part = "bare" if match["quoted"] is None else "quoted"
    text, sign, operator = match[part], match["sign"], (match["operator"] or "").lower()
    if _SHORT_OPTION.fullmatch(match[0]) or _is_bad_date(operator, text):
        return Term(WORD, match[0], match.span(), required=False)
    kind = operator if operator in OPERATORS else WORD if part == "bare" else PHRASE
    if not text.strip():
        return None
    if kind in (WORD, PHRASE, "intitle") and not (tokens(text).loose or (part == "quoted" and symbols_in(text))):
        return Term(WORD, text, match.span(part), required=False)
    return Term(kind, text, match.span(part), required=kind != WORD or bool(sign), refused=sign == "-")


def _groups(query: str) -> list[re.Match[str]]:
    """Parentheses that go with an operator. Others, as in `sqrt (-1)` or inside quotes, are punctuation."""
    return [
        group
        for group in _GROUP.finditer(query)
        if (group["sign"] or group["operator"] or _GROUPING.search(group["inner"]))
        and not any(term.start("quoted") <= group.start() < term.end("quoted") for term in _TERM.finditer(query))
    ]


def _opened(query: str, groups: list[re.Match[str]]) -> str:
    """The query with only the inside of each group, and each term still in its place."""
    for group in groups:
        inner = " " * (group.start("inner") - group.start()) + group["inner"] + " "
        query = query[: group.start()] + inner + query[group.end() :]
    return query


def _as_member(term: Term, group: re.Match[str]) -> Term:
    """The sign and the operator before a group hold for each of its terms."""
    if not tokens(term.text).loose:
        return term
    operator = (group["operator"] or "").lower()
    if operator in OPERATORS and term.kind in (WORD, PHRASE) and not _is_bad_date(operator, term.text):
        term = replace(term, kind=operator, required=True)
    if group["sign"]:
        term = replace(term, required=True, refused=term.refused != (group["sign"] != "+"))
    return term


def _is_bad_date(operator: str, text: str) -> bool:
    return operator in ("before", "after") and day(text) is None


def _negated(terms: list[Term]) -> list[Term]:
    """NOT is a minus. First in a query, or before a word in capitals as in NOT NULL, it is a word."""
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
