"""Runs an embedding model on this machine's CPU, with ONNX Runtime."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as runtime
from tokenizers import Tokenizer, Truncation

from engine.errors import Unavailable
from engine.index.vectors.model_files import DESCRIPTION, GRAPH, TOKENIZER

MOST_TOKENS = 320  # a passage of prose has about 200


class LocalModel:
    """A local embedding model.

    It embeds one text at a time, so a vector doesn't depend on other texts or on padding.
    """

    def __init__(self, folder: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._description = json.loads((folder / DESCRIPTION).read_bytes())
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER)).compile()
            self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        except (OSError, ValueError, runtime.Fail, runtime.InvalidProtobuf, runtime.NoSuchFile) as error:
            raise Unavailable(f"Can't load the embedding model: {error}. Delete {folder} to get it again.") from None
        self._inputs = [one.name for one in self._session.get_inputs()]

    def embed_passages(self, texts: list[str]) -> np.ndarray:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            return np.array(list(threads.map(self._embed, (self._description["passage_prompt"] + t for t in texts))))

    def embed_queries(self, texts: list[str]) -> np.ndarray:
        return np.array([self._embed(self._description["query_prompt"] + text) for text in texts])

    def _embed(self, text: str) -> np.ndarray:
        # With `encode_special_tokens`, a page that writes "<s>" is read as text, and not as the model's own marker.
        options = {"padding": None, "truncation": Truncation(MOST_TOKENS), "encode_special_tokens": True}
        tokens = np.array([self._tokenizer.encode(text, **options).ids], np.int64)  # type: ignore[arg-type]
        inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        [states] = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        return np.asarray(states[0] if self._description["first_token_only"] else states.mean(axis=0))
