"""The ranking profile: every weight of `score = text match × site weight × page prior`."""

from collections.abc import Iterator, Mapping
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


def _default_weights(field: TextField) -> Any:
    kind = NamedFieldWeights if field.name in NAME_FIELDS else FieldWeights
    return kind, kind(**field.weights)


_TextWeights: Any = create_model(
    "_TextWeights", __base__=_Table, **{name: _default_weights(field) for name, field in TEXT_FIELDS.items()}
)


class Profile(_TextWeights):
    """The table [ranking] of orbweave.toml. It has these weights, and the FieldWeights of each text field."""

    near_words: int = Field(default=8, ge=1, le=50)
    synonym: float = Field(default=0.7, ge=0, le=1)
    without_symbol: float = Field(default=0.1, gt=0, le=1)
    favoured_site: float = Field(default=1.25, ge=1, le=10)
    favoured_language: float = Field(default=1.15, ge=1, le=10)
    prior: PriorWeights = PriorWeights()

    def fields(self) -> dict[str, FieldWeights]:
        return {name: weights for name, weights in self if isinstance(weights, FieldWeights)}


def load_profile(settings: Settings) -> Profile:
    return parse_profile(settings.ranking)


def parse_profile(table: Mapping[str, Any]) -> Profile:
    """The default profile with some weights replaced."""
    values = Profile().model_dump()
    known = list(_names(values))
    for name, value in table.items():
        default = values.get(name)
        if isinstance(default, dict) and not isinstance(value, dict):
            raise BadInput(f"The ranking weight {name} has parts. Set {', '.join(f'{name}.{one}' for one in default)}.")
        values[name] = default | value if isinstance(default, dict) else value
    try:
        return Profile(**values)
    except ValidationError as error:
        raise invalid(error, "ranking weight", known) from None


def _names(values: dict[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        yield name
        if isinstance(value, dict):
            yield from (f"{name}.{inner}" for inner in value)
