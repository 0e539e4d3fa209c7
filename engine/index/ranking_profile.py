"""The ranking profile: every weight of `score = text match × site weight × page prior`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from engine.config import Settings
from engine.errors import BadInput, invalid
from engine.index.fields.kinds import TextField
from engine.index.fields.registry import NAME_FIELDS, TEXT_FIELDS
from engine.signals.prior import PriorWeights

Weight = Annotated[float, Field(ge=0, le=1000)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class FieldWeights(_Table):
    """What each way of matching one field adds to the text match. Each multiplies a BM25 score."""

    loose: Weight = 0  # stems, parts of identifiers, single characters
    exact: Weight = 0  # words as written, whole identifiers, pairs of characters
    together: Weight = 0  # all the words are in the field
    near: Weight = 0  # they stand within a few words of each other
    phrase: Weight = 0  # they stand in order, side by side


class NamedFieldWeights(FieldWeights):
    name: Weight = 0  # they are a whole title, heading, defined term or link text


class TextWeights(_Table):
    """A table with the FieldWeights of each text field, under the field's name."""

    def fields(self) -> dict[str, FieldWeights]:
        return {name: weights for name, weights in self if isinstance(weights, FieldWeights)}


def _text_weights(defaults: Callable[[TextField], Mapping[str, float]]) -> Any:
    kinds = {name: NamedFieldWeights if name in NAME_FIELDS else FieldWeights for name in TEXT_FIELDS}
    fields: dict[str, Any] = {name: (kind, kind(**defaults(TEXT_FIELDS[name]))) for name, kind in kinds.items()}
    return create_model("Weights", __base__=TextWeights, **fields)


_LookUpWeights: Any = _text_weights(lambda field: field.weights)
_QuestionWeights: Any = _text_weights(lambda field: field.question_weights or field.weights)


class QuestionWeights(_QuestionWeights):
    """The table [ranking.question]: the weights of the text fields when the query is a question."""

    near_words: int = Field(default=30, ge=1, le=100)


class MeaningWeights(_Table):
    """The table [ranking.meaning]."""

    # Meaning's share of the text match, by the kind of query. Words have the rest.
    question: float = Field(default=0.5, ge=0, le=0.99)
    keywords: float = Field(default=0.2, ge=0, le=0.99)
    # What else counts toward a page's nearness, where its nearest passage counts 1.
    first_passage: Weight = 0.35
    whole_page: Weight = 0.35
    feedback: Weight = 0.4  # how far the query moves toward the best passages that it has found


class Profile(_LookUpWeights):
    """The table [ranking] of orbweave.toml: the weights of the text fields for look-ups, and these."""

    near_words: int = Field(default=8, ge=1, le=50)
    synonym: float = Field(default=0.7, ge=0, le=1)
    without_symbol: float = Field(default=0.1, gt=0, le=1)
    favoured_site: float = Field(default=1.25, ge=1, le=10)
    favoured_language: float = Field(default=1.15, ge=1, le=10)
    prior: PriorWeights = PriorWeights()
    question: QuestionWeights = QuestionWeights()
    meaning: MeaningWeights = MeaningWeights()


def load_profile(settings: Settings) -> Profile:
    return parse_profile(settings.ranking)


def parse_profile(table: Mapping[str, Any]) -> Profile:
    """The default profile with some weights replaced."""
    defaults = Profile().model_dump()
    try:
        return Profile(**_merged(defaults, table))
    except ValidationError as error:
        raise invalid(error, "ranking weight", _names(defaults)) from None


def _merged(defaults: dict[str, Any], table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    values = dict(defaults)
    for key, value in table.items():
        name, default = prefix + key, defaults.get(key)
        if isinstance(default, dict) and not isinstance(value, dict):
            raise BadInput(f"The ranking weight {name} has parts. Set {', '.join(f'{name}.{one}' for one in default)}.")
        values[key] = _merged(default, value, f"{name}.") if isinstance(default, dict) else value
    return values


def _names(values: dict[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        yield name
        if isinstance(value, dict):
            yield from (f"{name}.{inner}" for inner in _names(value))
