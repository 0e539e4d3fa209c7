"""Builds the query that scores a page's text, from the ranking profile.

Both backends and the search template use it.
"""

from functools import lru_cache

from engine.index.query import AnyMarked, AnyOf, AnyWord, Boosted, Match, Query, Way, Where
from engine.index.ranking_profile import Profile, TextWeights

# A name that equals only a question's content words counts for less. For "How do I drop a table", a page with that very
# title should beat one titled DROP TABLE.
_NAME_OF_CONTENT_WORDS = 0.5


def look_up_clauses(text: str, profile: Profile, factor: float = 1.0) -> tuple[Match, ...]:
    return tuple(
        Match(field, way, text, weight * factor, profile.near_words if way == "near" else 0)
        for field, way, weight in _weights(profile)
    )


def question_clauses(text: str, content_words: str, profile: Profile, factor: float = 1.0) -> tuple[Match, ...]:
    """The clauses that score a question.

    Stop words and question words count only where a page has the whole question.
    """
    clauses = []
    for field, way, weight in _weights(profile.question):
        asked = text if way in ("phrase", "name") else content_words
        clauses.append(Match(field, way, asked, weight * factor, profile.question.near_words if way == "near" else 0))
        if way == "name":
            clauses.append(Match(field, way, content_words, weight * factor * _NAME_OF_CONTENT_WORDS))
    return tuple(clauses)


def text_match(clauses: tuple[Match, ...], words: str, profile: Profile, *, has_symbols: bool) -> Where:
    """The pages that hold any of the words, scored by the clauses. A word with a symbol is one like C++ or F#."""
    scored: Query = AnyOf(clauses)
    if has_symbols:
        # Most clauses see C++ as C, so a page about C would otherwise win by its title.
        scored = Boosted(scored, ((Where(refused=(AnyMarked(words),)), profile.without_symbol),))
    return Where(required=(AnyWord(words),), scored=scored)


@lru_cache(maxsize=16)
def _weights(table: TextWeights) -> list[tuple[str, Way, float]]:
    return [(field, way, weight) for field, ways in table.fields().items() for way, weight in ways if weight]  # type: ignore[misc]
