"""Gets vectors from a server with OpenAI's API for embeddings."""

import httpx2
import numpy as np

from engine.config import Settings
from engine.crawl.addresses import is_loopback
from engine.errors import TextRefused, Unavailable

QUERY_SECONDS = 3  # after this a search goes by words
PASSAGE_SECONDS = 120
# What servers answer to a text that is too long, or that their model fails on.
_REFUSALS = {400, 413, 422, 500}


class ServerModel:
    def __init__(self, settings: Settings, name: str) -> None:
        assert settings.embedding_url
        url, key = httpx2.URL(str(settings.embedding_url.get_secret_value())), settings.embedding_key
        self._name = name
        self._url = url.copy_with(path=url.path.rstrip("/").removesuffix("/embeddings") + "/embeddings")
        self._server = f"The embedding server at {url.netloc.decode()}"
        headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        # A proxy would take text that is meant for this machine away from it.
        self._client = httpx2.Client(
            headers=headers, trust_env=not is_loopback(settings.embedding_url.get_secret_value().host or "")
        )

    def embed_passages(self, texts: list[str]) -> np.ndarray:
        return self._embed(texts, PASSAGE_SECONDS)

    def embed_queries(self, texts: list[str]) -> np.ndarray:
        return self._embed(texts, QUERY_SECONDS)

    def _embed(self, texts: list[str], seconds: float) -> np.ndarray:
        try:
            response = self._client.post(self._url, json={"model": self._name, "input": texts}, timeout=seconds)
        except httpx2.HTTPError as error:
            raise Unavailable(f"{self._server} can't be reached ({type(error).__name__}).") from None
        if not response.is_success:
            failure = TextRefused if response.status_code in _REFUSALS else Unavailable
            raise failure(
                f"{self._server} answered {response.status_code} for the model {self._name}. "
                "Check ORBWEAVE_EMBEDDING_URL, ORBWEAVE_EMBEDDING_MODEL and ORBWEAVE_EMBEDDING_KEY."
            )
        try:
            rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], np.float32)
        except (ValueError, TypeError, KeyError, AttributeError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise TextRefused(f"{self._server} did not answer with one vector for each text.")
        return vectors
