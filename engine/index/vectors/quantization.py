"""Vectors as they are stored and searched: of length 1, and then scaled to one signed byte for each dimension."""

import numpy as np

# A byte reaches this many times the size of a typical component. Larger components are rare, and are clipped.
_RANGE = 6


def scale(dimensions: int) -> float:
    """The length of a quantized vector."""
    return float(127 * dimensions**0.5 / _RANGE)


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def quantize(vectors: np.ndarray) -> np.ndarray:
    return np.asarray((unit(vectors) * scale(vectors.shape[-1])).round().clip(-127, 127), np.int8)
