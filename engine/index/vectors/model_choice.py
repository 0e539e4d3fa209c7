"""The interface of an embedding model, and which models the settings choose. Nothing here loads one."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from engine.config import Settings
from engine.urls import fingerprint

if TYPE_CHECKING:
    import numpy as np

MULTILINGUAL = "ibm-granite/granite-embedding-107m-multilingual"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
OFF = "off"
MEANING_IS_OFF = "Search by meaning is off. Unset ORBWEAVE_EMBEDDING_MODEL, or name a model in it."


class EmbeddingModel(Protocol):
    """Turns texts into vectors, one row for each. It raises `Unavailable` where it can't."""

    def embed_passages(self, texts: list[str]) -> "np.ndarray": ...

    def embed_queries(self, texts: list[str]) -> "np.ndarray": ...


class ModelName(NamedTuple):
    name: str
    id: int  # vectors can be compared only with those of the same id


class ModelChoice(NamedTuple):
    """The embedding models in use: a general one, and optionally one for English.

    By default there are two models, since no small multilingual one is as good on English as an English one.
    """

    general: ModelName  # for every page and query
    english: ModelName | None = None  # for English queries of English pages

    @property
    def models(self) -> list[ModelName]:
        return [model for model in self if model]

    @property
    def id(self) -> int:
        return fingerprint(repr([model.id for model in self.models]))


def chosen_models(settings: Settings) -> ModelChoice | None:
    """The models that the settings choose, or None if search by meaning is off."""
    name = settings.embedding_model
    if name and name.lower() == OFF:
        return None
    if settings.embedding_url:
        return ModelChoice(ModelName(name or "default", fingerprint(f"server {name}")))
    return ModelChoice(_local(name)) if name else ModelChoice(_local(MULTILINGUAL), _local(ENGLISH))


def model_folder(name: str) -> Path | None:
    """The folder that a model's name stands for, unless it is a name on the hub."""
    path = Path(name).expanduser()
    return path if path.is_absolute() or path.is_dir() else None


def _local(name: str) -> ModelName:
    if not (folder := model_folder(name)):
        return ModelName(name, fingerprint(name))
    # Not the folder's path, which may differ between machines.
    files = (file for file in sorted(folder.rglob("*")) if file.suffix in (".onnx", ".safetensors"))
    return ModelName(name, fingerprint(repr([folder.name, *(file.stat().st_size for file in files)])))
