"""The profile's text match as a query. Both backends and the stored template are compiled from this."""

from engine.index.query import AnyOf, AnyWord, Match, Where
from engine.ranking.profile import Profile


def clauses(text: str, profile: Profile, factor: float = 1.0) -> tuple[Match, ...]:
    return tuple(
        Match(field, way, text, weight * factor, profile.near_words if way == "near" else 0)  # type: ignore[arg-type]
        for field, weights in profile.fields().items()
        for way, weight in weights
        if weight
    )


def text_match(text: str, profile: Profile, factor: float = 1.0) -> Where:
    return Where(required=(AnyWord(text),), scored=AnyOf(clauses(text, profile, factor)))
