"""Opens the embedding model that the settings name."""

from engine.config import Settings
from engine.index.vectors.model_choice import EmbeddingModel, model_folder, model_id


def open_model(settings: Settings) -> EmbeddingModel:
    """This may download the model."""
    if settings.embedding_url:
        from engine.index.vectors.server_model import ServerModel

        return ServerModel(settings)
    from engine.index.vectors.local_model import LocalModel
    from engine.index.vectors.model_files import prepare

    name = settings.embedding_model
    return LocalModel(prepare(model_folder(name) or name, model_id(settings) or 0))
