"""What an embedding model does, and which one the settings name. Nothing here loads one."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from engine.config import Settings
from engine.urls import fingerprint

if TYPE_CHECKING:
    import numpy as np

OFF = "off"


class EmbeddingModel(Protocol):
    """Turns texts into vectors, one row for each. It raises `Unavailable` where it can't."""

    def embed_passages(self, texts: list[str]) -> "np.ndarray": ...

    def embed_queries(self, texts: list[str]) -> "np.ndarray": ...


def model_id(settings: Settings) -> int | None:
    """Vectors can be compared only with those of the same id. None if search by meaning is off."""
    name = settings.embedding_model
    if name.lower() == OFF:
        return None
    if settings.embedding_url:
        return fingerprint(f"server {name}")
    if folder := model_folder(name):
        # Not the folder's path, which may differ between machines.
        files = (file for file in sorted(folder.rglob("*")) if file.suffix in (".onnx", ".safetensors"))
        return fingerprint(repr([folder.name, *(file.stat().st_size for file in files)]))
    return fingerprint(name)


def model_folder(name: str) -> Path | None:
    """The folder that a model's name stands for, unless it is a name on the hub."""
    path = Path(name).expanduser()
    return path if path.is_absolute() or path.is_dir() else None
