"""Opens an embedding model, on this machine or on the server that the settings name."""

from engine.config import Settings
from engine.index.vectors.model_choice import EmbeddingModel, ModelName, model_folder


def open_model(settings: Settings, model: ModelName) -> EmbeddingModel:
    """Load an embedding model, downloading it first if needed."""
    if settings.embedding_url:
        from engine.index.vectors.server_model import ServerModel

        return ServerModel(settings, model.name)
    from engine.index.vectors.local_model import LocalModel
    from engine.index.vectors.model_files import prepare

    return LocalModel(prepare(model_folder(model.name) or model.name, model.id))
