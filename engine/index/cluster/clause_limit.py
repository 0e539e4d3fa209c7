"""Keeps a query within the 1,024 clauses that a cluster takes, however many words, operators and fields it has.

A cluster counts the clauses of each filter of a `function_score` apart from those of the query. So in a query that is
too large, conditions are moved into such filters, where they select the same pages more slowly. If that is not enough,
the lightest ways of matching are moved too, and then score their weight in place of BM25.
"""

from collections.abc import Callable, Iterator, Sequence

from engine.index.cluster.compiler import ClusterCompiler, Json, any_of
from engine.index.fields.registry import NAME_FIELDS
from engine.index.query import AnyOf, BestOf, Boosted, Match, Query, Where
from engine.text.tokens import tokens

MOST_CLAUSES = 1000
_LOOK_UP_CLAUSES = 3  # a cluster may look up a value or a range in several ways, and counts each


class ClauseFitter:
    def __init__(self, compiler: ClusterCompiler, longest: Callable[[str], str] = str) -> None:
        """Fit the queries of this compiler. `longest` gives the longest text that a query's text may stand for."""
        self._compiler, self._longest = compiler, longest

    def fitted(self, query: Query, room: int = MOST_CLAUSES) -> Json:
        """The query in at most `room` clauses. It matches the same pages."""
        native = self._compiler.native(query)
        if self.clauses(native) <= room:
            return native
        match query:
            case Where(required, refused, scored) if room > 1:
                unwanted = ({"bool": {"must_not": self.fitted(one)}} for one in refused)
                conditions = [*map(self.fitted, required), *unwanted]
                must = self.fitted(scored, room - 1) if scored else {"match_all": {}}
                return {"bool": {"must": must, "filter": _one_clause(conditions, len(conditions))}}
            case Boosted(inner, factors):
                functions = [{"filter": self.fitted(condition), "weight": factor} for condition, factor in factors]
                return {"function_score": {"query": self.fitted(inner, room), "functions": functions}}
            case AnyOf(parts) if len(parts) <= room:
                return any_of(self._sharing(parts, room))
            case BestOf(parts) if len(parts) <= room:
                return {"dis_max": {"queries": self._sharing(parts, room)}}
            case AnyOf(parts) | BestOf(parts):
                ways = list(map(self.fitted, parts))
            case Where():
                ways = [self.fitted(query)]
            case _:
                ways = list(_alternatives(native))
        return {"constant_score": {"filter": _one_clause(ways, 1), "boost": _weight(query)}}

    def clauses(self, native: Json) -> int:
        """The most clauses that the cluster may make of a query."""
        [(kind, body)] = native.items()
        match kind:
            case "bool" | "dis_max" | "constant_score" | "function_score" | "script_score":
                inner = (body.get(key, []) for key in ("must", "should", "filter", "must_not", "queries", "query"))
                return sum(self.clauses(one) for part in inner for one in (part if isinstance(part, list) else [part]))
            case "multi_match":
                loose, exact, _ = tokens(self._longest(body["query"]))
                return len(body["fields"]) * max(len(loose) + len(exact), 1)
            case "match":
                [(field, asked)] = body.items()
                text = self._longest(asked["query"])
                words = text.split() if asked.get("analyzer") == "ask_spellings" else tokens(text).exact
                return 1 if field in NAME_FIELDS.values() else max(len(words), 1)
            case "match_phrase" | "match_all" | "match_none":
                return 1
            case _:
                return _LOOK_UP_CLAUSES

    def _sharing(self, parts: Sequence[Query], room: int) -> list[Json]:
        """Compile the parts so that together they take at most `room` clauses.

        Each part may take an equal share of what is left, so the small and the light ones go first.
        """
        fitted: list[Json] = []
        for part in sorted(parts, key=lambda part: (self.clauses(self._compiler.native(part)), _weight(part))):
            fitted.append(self.fitted(part, room // (len(parts) - len(fitted))))
            room -= self.clauses(fitted[-1])
        return fitted


def _weight(query: Query) -> float:
    return query.weight if isinstance(query, Match) else 1.0


def _alternatives(native: Json) -> Iterator[Json]:
    """The parts of a query, any of which makes a page match. Each asks one field."""
    match native:
        case {"bool": {"should": parts}}:
            for part in parts:
                yield from _alternatives(part)
        case {"multi_match": asked}:
            yield from ({"multi_match": asked | {"fields": [field]}} for field in asked["fields"])
        case _:
            yield native


def _one_clause(conditions: list[Json], at_least: int) -> Json:
    """The pages that meet so many of the conditions. Each scores 2, since a page that meets none scores 1."""
    functions = [{"filter": condition, "weight": 2} for condition in conditions]
    scoring = {"score_mode": "sum", "boost_mode": "replace", "min_score": 2 * at_least}
    return {"function_score": {"query": {"match_all": {}}, "functions": functions, **scoring}}
