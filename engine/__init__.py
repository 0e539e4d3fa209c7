"""Orbweave's engine: everything but the network."""

import os

from engine.name_clash import refuse_to_hide_project

__version__ = "0.1.0"

refuse_to_hide_project(__name__)

# numpy's BLAS reserves memory for a thread on each core, and nothing here multiplies matrices.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
