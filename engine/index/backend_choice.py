"""Opens the backend that the settings name."""

from pathlib import Path

from engine.config import Settings
from engine.index.backend import Backend
from engine.index.media_backend import BackendWithMedia


def open_backend(settings: Settings) -> Backend:
    if not settings.elasticsearch_url:
        return open_embedded(settings.home / "index")
    from engine.index.cluster.backend import ClusterBackend

    for_media = settings.model_copy(update={"index": f"{settings.index}.media", "shards": 1})
    return BackendWithMedia(ClusterBackend(settings), ClusterBackend(for_media, with_template=False))


def open_embedded(folder: Path) -> Backend:
    from engine.index.embedded.backend import EmbeddedBackend

    return BackendWithMedia(EmbeddedBackend(folder), EmbeddedBackend(folder / "media"))
