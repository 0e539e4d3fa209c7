"""The profile's text match as a query. Both backends and the stored template are compiled from this."""

from functools import lru_cache

from engine.index.query import AnyMarked, AnyOf, AnyWord, Boosted, Match, Query, Where
from engine.index.ranking_profile import Profile
from engine.text.tokens import marked


def clauses(text: str, profile: Profile, factor: float = 1.0) -> tuple[Match, ...]:
    return tuple(
        Match(field, way, text, weight * factor, profile.near_words if way == "near" else 0)  # type: ignore[arg-type]
        for field, way, weight in _weights(profile)
    )


@lru_cache(maxsize=8)
def _weights(profile: Profile) -> list[tuple[str, str, float]]:
    return [(field, way, weight) for field, ways in profile.fields().items() for way, weight in ways if weight]


def text_match(text: str, profile: Profile, factor: float = 1.0, placeholder: bool = False) -> Where:
    """A `placeholder` stands for words that are not known yet, as in the template."""
    scored: Query = AnyOf(clauses(text, profile, factor))
    if placeholder or marked(text):
        # Most clauses see C++ as C, so a page about C would otherwise win by its title.
        scored = Boosted(scored, ((Where(refused=(AnyMarked(text),)), profile.without_symbol),))
    return Where(required=(AnyWord(text),), scored=scored)
