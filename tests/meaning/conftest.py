import pytest

from engine.errors import Unavailable
from engine.index.vectors.model_choice import chosen_models
from engine.index.vectors.model_loading import open_model
from tests.meaning.help_desk import DEFAULT_MODELS
from tests.support.installation import Installation


@pytest.fixture(scope="session", autouse=True)
def models(tmp_path_factory):
    """The default models, general and English. The first run downloads them."""
    settings = Installation(tmp_path_factory.mktemp("models"), **DEFAULT_MODELS).settings
    try:
        return [open_model(settings, model) for model in chosen_models(settings).models]
    except Unavailable as error:
        pytest.skip(f"needs the embedding models: {error}")


@pytest.fixture
def orbweave(tmp_path):
    return Installation(tmp_path / "home", **DEFAULT_MODELS)
