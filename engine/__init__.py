"""Orbweave's engine: everything but the network."""

import os

__version__ = "0.1.0"

# numpy's BLAS reserves memory for a thread on each core, and nothing here multiplies matrices.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
