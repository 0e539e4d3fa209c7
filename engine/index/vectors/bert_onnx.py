"""Converts the weights of a BERT-style encoder to an ONNX graph with 8-bit weights.

Most embedding models are published for PyTorch alone. Their ONNX files, where there are any, usually have 32-bit
weights, which are four times as large and run at less than half the speed.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx  # also teaches NumPy the bfloat16 type, in which some models keep their weights
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

MODEL_TYPES = ("bert", "roberta", "xlm-roberta")

_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's fused operators


def can_convert(config: dict[str, Any]) -> bool:
    positions = config.get("position_embedding_type", "absolute")
    return config.get("model_type") in MODEL_TYPES and config.get("hidden_act") == "gelu" and positions == "absolute"


def convert(weights: Path, config: dict[str, Any], target: Path, *, first_token_only: bool) -> None:
    """Write the ONNX model.

    It takes one text's tokens with no padding, and gives a vector for each token or for the first.
    """
    with safe_open(weights, "numpy") as file:
        graph = _Encoder(file, config).build(first_token_only)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    model = helper.make_model(graph, opset_imports=versions, ir_version=8)
    # Weights in a file of their own are mapped into memory, so only the rows of the words in use are read.
    onnx.save(model, target, save_as_external_data=True, location=f"{target.name}_data")


class _Encoder:
    def __init__(self, file: Any, config: dict[str, Any]) -> None:
        self._file, self._config = file, config
        self._names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in file.keys()}  # noqa: SIM118
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def build(self, first_token_only: bool) -> onnx.GraphProto:
        states = self._embeddings("input_ids")
        *earlier, last = (f"encoder.layer.{number}" for number in range(self._config["num_hidden_layers"]))
        for name in earlier:
            states = self._layer(states, states, name)
        states = self._layer(self._first_token(states) if first_token_only else states, states, last)
        tokens = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])
        output = helper.make_tensor_value_info(states, TensorProto.FLOAT, [1, None, self._config["hidden_size"]])
        return helper.make_graph(self._nodes, "encoder", [tokens], [output], self._constants)

    def _first_token(self, states: str) -> str:
        start, end, axis = (self._constant(np.array([number])) for number in (0, 1, 1))
        return self._node("Slice", states, start, end, axis)

    def _embeddings(self, tokens: str) -> str:
        table, scales = _quantized(self._weight("embeddings.word_embeddings.weight"))
        rows = self._node("Cast", self._node("Gather", self._constant(table), tokens), to=TensorProto.FLOAT)
        words = self._node("Mul", rows, self._node("Gather", self._constant(scales), tokens))
        # RoBERTa counts positions from the one after its padding token.
        first = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        positions = self._weight("embeddings.position_embeddings.weight")[first:]
        positions += self._weight("embeddings.token_type_embeddings.weight")[0]
        length = self._node("Shape", tokens, start=1)
        used = self._node("Slice", self._constant(positions), self._constant(np.zeros(1, np.int64)), length)
        return self._normalized_sum(words, used, "embeddings.LayerNorm")

    def _layer(self, states: str, context: str, name: str) -> str:
        """The next states of some tokens, which attend to all the tokens of the context."""
        sources = {"query": states, "key": context, "value": context}
        parts = (self._dense(source, f"{name}.attention.self.{part}") for part, source in sources.items())
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        states = self._residual(attended, states, f"{name}.attention.output")
        widened = self._node("FastGelu", self._dense(states, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self._residual(widened, states, f"{name}.output")

    def _residual(self, update: str, states: str, name: str) -> str:
        return self._normalized_sum(self._dense(update, f"{name}.dense"), states, f"{name}.LayerNorm")

    def _dense(self, states: str, name: str) -> str:
        weights, scales = _quantized(self._weight(f"{name}.weight"))
        # Unsigned, because x86 processors without VNNI overflow when they multiply by signed 8-bit weights.
        unsigned, zeros = (weights.T.astype(np.int16) + 128).astype(np.uint8), np.full(len(scales), 128, np.uint8)
        constants = map(self._constant, (unsigned, scales.ravel(), zeros, self._weight(f"{name}.bias")))
        return self._node("DynamicQuantizeMatMul", states, *constants, domain=_RUNTIME)

    def _normalized_sum(self, left: str, right: str, name: str) -> str:
        scale, bias = (self._constant(self._weight(f"{name}.{part}")) for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._node("SkipLayerNormalization", left, right, scale, bias, domain=_RUNTIME, epsilon=epsilon)

    def _weight(self, name: str) -> np.ndarray:
        return np.asarray(self._file.get_tensor(self._names[name]), np.float32)

    def _constant(self, array: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def _quantized(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """8-bit rows, and the scale of each. The matrix is overwritten, since a vocabulary takes hundreds of megabytes."""
    scales = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-12)[:, None] / np.float32(127)
    matrix /= scales
    return matrix.round(out=matrix).astype(np.int8), scales
