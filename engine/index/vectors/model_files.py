"""Gets a model from the Hugging Face hub or a folder, and keeps it in the user's cache in the form that is run."""

import json
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from platformdirs import user_cache_path

from engine.errors import Unavailable

GRAPH, TOKENIZER, DESCRIPTION = "model.onnx", "tokenizer.json", "orbweave.json"

_WEIGHTS = "model.safetensors"
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")

Fetch = Callable[[str], Path | None]  # gives one of the model's files, or None if it has no such file


def prepare(source: Path | str, model_id: int) -> Path:
    """The folder of the prepared model. Once it exists, no network is used."""
    target = user_cache_path("orbweave") / "models" / f"{model_id % 2**64:016x}"
    if target.exists():
        return target
    from filelock import FileLock

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")), TemporaryDirectory(dir=target.parent) as scratch:
            if not target.exists():
                (draft := Path(scratch, "model")).mkdir()
                _write(partial(_from_folder if isinstance(source, Path) else _from_hub, source), draft)
                draft.rename(target)
    except (OSError, ValueError, KeyError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise Unavailable(f"Can't get the embedding model {source}: {cause}.") from None
    return target


def _from_folder(folder: Path | str, name: str) -> Path | None:
    return path if (path := Path(folder, name)).is_file() else None


def _from_hub(repository: Path | str, name: str) -> Path | None:
    import httpx2
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
    from huggingface_hub.utils import disable_progress_bars, logging

    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        disable_progress_bars()
    try:
        return _from_folder(snapshot_download(str(repository), allow_patterns=[name]), name)
    except (HfHubHTTPError, LocalEntryNotFoundError, httpx2.TransportError):
        raise OSError("the hub can't be reached, or doesn't offer it") from None


def _write(fetch: Fetch, folder: Path) -> None:
    from engine.index.vectors import bert_onnx

    if not (tokenizer := fetch(TOKENIZER)):
        raise OSError(f"it has no {TOKENIZER}")
    shutil.copyfile(tokenizer, folder / TOKENIZER)
    config, prompts = _json(fetch, "config.json"), _json(fetch, "config_sentence_transformers.json").get("prompts", {})
    first_token_only = bool(_json(fetch, "1_Pooling/config.json").get("pooling_mode_cls_token"))
    if bert_onnx.can_convert(config) and (weights := fetch(_WEIGHTS)):
        bert_onnx.convert(weights, config, folder / GRAPH, first_token_only=first_token_only)
    elif graph := next(filter(None, map(fetch, _GRAPHS)), None):
        shutil.copyfile(graph, folder / GRAPH)
    else:
        raise OSError(f"it has neither an ONNX file nor the {_WEIGHTS} of a BERT-style model")
    description = {
        "first_token_only": first_token_only,
        "query_prompt": prompts.get("query", ""),
        "passage_prompt": prompts.get("document") or prompts.get("passage", ""),
    }
    (folder / DESCRIPTION).write_text(json.dumps(description))


def _json(fetch: Fetch, name: str) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if (path := fetch(name)) else {}
