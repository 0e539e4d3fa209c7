"""Why a hit scored what it did."""

from math import prod
from typing import Any

from engine.index.backend import Reader, Scored
from engine.index.fields.sort_fields import prior_factors
from engine.index.query import Match, Query, Where
from engine.search.query_plan import Plan

Scores = dict[int, float]  # by page id


def explain(reader: Reader, plan: Plan, hits: list[Scored]) -> list[dict[str, Any]]:
    """Break each hit's score into its parts. The backend scores each clause separately, so the figures are its own."""
    ids = [hit.page.id for hit in hits]
    readings = [_scores(reader, [(_name(one), one) for one in clauses], ids) for clauses in plan.clauses]
    retrieved = _scores(reader, list(plan.retrieved.items()), ids)
    conditions = [(name, *factor) for name, factors in plan.boosts.items() for factor in factors]
    boosted = reader.scores([Where((condition,)) for _, condition, _ in conditions], ids)
    explanations = []
    for page, score in ((hit.page, hit.score) for hit in hits):
        by_reading = (_parts(reading, page.id) for reading in readings)
        parts = max(by_reading, key=lambda parts: sum(parts.values()), default={}) | _parts(retrieved, page.id)
        boosts = {
            name: factor for (name, _, factor), found in zip(conditions, boosted, strict=True) if page.id in found
        }
        factors = prior_factors(page, plan.boost_field)
        prior, whole = prod(factors.values()), sum(parts.values())
        others = page.site_weight * prior * prod(boosts.values())
        explanations.append(
            {
                "kind": plan.kind.value,
                "text_match": score / others if others else 0.0,
                "site_weight": page.site_weight,
                "prior": prior,
                "shares": {name: parts[name] / whole for name in sorted(parts, key=lambda name: -parts[name]) if whole},
                "factors": factors,
                "boosts": boosts,
                "notes": page.notes,
            }
        )
    return explanations


def _name(clause: Match) -> str:
    return f"{clause.field}.{clause.way}"


def _scores(reader: Reader, named: list[tuple[str, Query]], ids: list[int]) -> list[tuple[str, Scores]]:
    return list(zip((name for name, _ in named), reader.scores([query for _, query in named], ids), strict=True))


def _parts(named: list[tuple[str, Scores]], page_id: int) -> dict[str, float]:
    parts: dict[str, float] = {}
    for name, scores in named:
        if page_id in scores:
            parts[name] = parts.get(name, 0) + scores[page_id]
    return parts
