"""Joins what the retrievers found with the word match, in one query of the index.

The index then ranks, filters, folds, counts and pages all of it together, as it does for words alone.
"""

from collections.abc import Mapping
from dataclasses import replace

from engine.index.query import AnyOf, PageScores, Query
from engine.search.query_plan import Plan
from engine.search.retrievers.interface import Candidates, Retriever, Search

_LEAST_WORD_SHARE = 0.01


def fuse(search: Search, retrievers: Mapping[str, Retriever]) -> Plan:
    plan = search.plan
    if search.mode == "words" or not plan.readings:
        return plan
    if search.mode == "meaning":
        retrievers = {"meaning": retrievers["meaning"]}
    found = {name: candidates for name, retriever in retrievers.items() if (candidates := retriever.retrieve(search))}
    if not found and search.mode == "auto":
        return plan
    scores = {name: _page_scores(found[name], points) for name, points in _points(search, found).items()}
    words: tuple[Query, ...] = (plan.match.scored,) if search.mode == "auto" and plan.match.scored else ()
    passages = {page_id: span for candidates in found.values() for page_id, span in candidates.passages.items()}
    match = replace(plan.match, scored=AnyOf((*words, *scores.values())))
    return replace(plan, match=match, clauses=plan.clauses if words else [], retrieved=scores, passages=passages)


def _points(search: Search, found: dict[str, Candidates]) -> dict[str, float]:
    """The weight of each retriever's score. BM25 scores have no fixed scale, so the best word match sets the scale."""
    if search.mode == "meaning":
        return dict.fromkeys(found, 1.0)
    word_share = max(1 - sum(candidates.share for candidates in found.values()), _LEAST_WORD_SHARE)
    best = max(search.word_matches.values(), default=0) or 1
    return {name: best * candidates.share / word_share for name, candidates in found.items()}


def _page_scores(candidates: Candidates, points: float) -> PageScores:
    return PageScores(tuple((page_id, points * score) for page_id, score in candidates.scores.items() if score > 0))
