"""Tells a searcher which parts of a query look like filters, and were searched as words."""

import re
from difflib import get_close_matches

from engine.search import field_conditions
from engine.search.facet_filters import Fields
from engine.search.query_parser import OPERATORS, WORD, Choice

# Not std::vector, https://example.org, "error: foo" or C:\Users.
_LIKE_A_FILTER = re.compile(r"([^\W\d_]\w+):(?![:/\\\s]|$)")


def notices(query: str, choices: list[Choice], fields: Fields) -> list[str]:
    starts = (term.span[0] for choice in choices for term in choice if term.kind == WORD)
    names = [match[1].lower() for start in starts if (match := _LIKE_A_FILTER.match(query, start))]
    return [_notice(name, fields) for name in dict.fromkeys(names) if name not in OPERATORS]


def _notice(name: str, fields: Fields) -> str:
    if spec := fields.get(name):
        cause = field_conditions.advice(spec) if spec.is_ordered else f"The type of {name} is {spec.type}."
        return f"The filter for {name} can't be used, so it was searched as words. {cause}"
    close = get_close_matches(name, [*OPERATORS, *(one.name for one in fields.values() if one.is_filterable)], n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"Unknown field {name!r}: no page has it, so it was searched as words.{hint}"
