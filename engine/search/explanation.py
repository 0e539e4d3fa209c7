"""Why a hit scored what it did."""

from math import prod
from typing import Any

from engine.index.backend import Reader, Scored
from engine.index.query import Where
from engine.index.ranking_profile import Profile
from engine.index.scoring import clauses
from engine.search.query_plan import Plan


def explain(reader: Reader, profile: Profile, plan: Plan, hits: list[Scored]) -> list[dict[str, Any]]:
    """The engine scores each clause alone, so the shares are its own figures."""
    ids = [hit.page.id for hit in hits]
    readings = [clauses(text, profile, factor) for text, factor in plan.readings.items()]
    scores = [dict(zip(reading, reader.scores(reading, ids), strict=True)) for reading in readings]
    conditions = [(name, *factor) for name, factors in plan.boosts.items() for factor in factors]
    boosted = reader.scores([Where((condition,)) for _, condition, _ in conditions], ids)
    explanations = []
    for page, score in ((hit.page, hit.score) for hit in hits):
        by_reading = [
            {f"{clause.field}.{clause.way}": found[page.id] for clause, found in reading.items() if page.id in found}
            for reading in scores
        ]
        parts = max(by_reading, key=lambda parts: sum(parts.values()), default={})
        boosts = {
            name: factor for (name, _, factor), found in zip(conditions, boosted, strict=True) if page.id in found
        }
        prior, whole = prod(page.factors.values()), sum(parts.values())
        others = page.site_weight * prior * prod(boosts.values())
        explanations.append(
            {
                "text_match": score / others if others else 0.0,
                "site_weight": page.site_weight,
                "prior": prior,
                "shares": {name: parts[name] / whole for name in sorted(parts, key=lambda name: -parts[name]) if whole},
                "factors": page.factors,
                "boosts": boosts,
                "notes": page.notes,
            }
        )
    return explanations
