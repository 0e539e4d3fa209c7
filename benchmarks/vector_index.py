"""Recall, memory and speed of the vector index with a million passages.

python -m benchmarks.vector_index HOME JUDGMENTS.tsv [--passages N]

HOME is an installation whose pages are embedded. The passages are generated around its real vectors, and written to a
scratch store. The exact top ten is computed from the generated vectors before they are quantized.
"""

import argparse
import resource
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.relevance import report
from engine.config import Settings
from engine.index.vectors.model_choice import ModelName, chosen_models
from engine.index.vectors.model_loading import open_model
from engine.index.vectors.quantization import quantize, unit
from engine.index.vectors.vector_index import VectorIndex
from engine.search.evaluation import DEPTH
from engine.search.judgments import read_judgments
from engine.search.retrievers.meaning import PASSAGES
from engine.store import facts
from engine.store.bulk_rows import insert_rows
from engine.store.database import Store
from engine.store.indexing import vectors
from engine.store.signals import page_signals
from engine.store.signals.page_signals import PageSignals
from engine.store.tables.vectors import cut_pages, passages

QUERIES = 100
PER_PAGE = 20
BATCH = 20_000
NOISE = 0.5  # its length beside a real vector's 1, which leaves a cosine of about 0.9


def real_vectors(home: Path) -> tuple[ModelName, np.ndarray]:
    """Those of the model that has the most."""
    with Store(Settings(home=home)) as store, store.read() as db:
        choice, page_ids = chosen_models(store.settings), vectors.changed_pages(db, 0)
        assert choice
        stored = {
            model: [row[-1] for batch in vectors.read_vectors(db, model.id, page_ids) for row in batch]
            for model in choice.models
        }
    model = max(stored, key=lambda model: len(stored[model]))
    return model, unit(np.array([np.frombuffer(vector, np.int8) for vector in stored[model]], np.float32))


def generated(real: np.ndarray, count: int) -> Iterator[tuple[int, np.ndarray]]:
    chance = np.random.default_rng(7)
    for first in range(0, count, BATCH):
        centres = real[chance.integers(len(real), size=min(BATCH, count - first))]
        yield first, unit(centres + NOISE * unit(chance.standard_normal(centres.shape, np.float32)))


def write(store: Store, model: int, first: int, batch: np.ndarray) -> None:
    """A passage's `start` is its number, by which the search's answer is known."""
    rows = [
        (1 + number // PER_PAGE, model, number % PER_PAGE, number, number, number, None, vector.tobytes())
        for number, vector in enumerate(quantize(batch), first)
    ]
    page_ids = sorted({row[0] for row in rows})
    with store.write() as db:
        page_signals.add(db, (PageSignals(page_id, 1) for page_id in page_ids))
        insert_rows(db, cut_pages, [(page_id, model, 0, 0, 1) for page_id in page_ids])
        insert_rows(db, passages, rows)
        facts.put(db, "vector_version", 1)


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("home", type=Path)
    parser.add_argument("judgments", type=Path)
    parser.add_argument("--passages", type=int, default=1_000_000)
    arguments = parser.parse_args()
    model, real = real_vectors(arguments.home)
    texts = list(read_judgments(arguments.judgments))[:QUERIES]
    queries = unit(open_model(Settings(home=arguments.home), model).embed_queries(texts))
    best: list[list[tuple[float, int]]] = [[] for _ in texts]
    with TemporaryDirectory() as scratch:
        with Store(Settings(home=Path(scratch))) as store:
            for first, batch in generated(real, arguments.passages):
                write(store, model.id, first, batch)
                for kept, cosines in zip(best, queries @ batch.T, strict=True):
                    kept += ((cosines[at], first + int(at)) for at in np.argpartition(-cosines, DEPTH)[:DEPTH])
        with Store(Settings(home=Path(scratch))) as store, store.read() as db:
            index, before, started = VectorIndex(model.id, real.shape[1]), resident_megabytes(), time.process_time()
            index.follow(db)
            report("CPU seconds to load", time.process_time() - started, ".1f")
    recalls, seconds = [], []
    for query, kept in zip(queries, best, strict=True):
        started = time.process_time()
        found = index.nearest(query, PASSAGES, site_ids=[1])[:DEPTH]
        seconds.append(time.process_time() - started)
        exact = {number for _, number in sorted(kept, reverse=True)[:DEPTH]}
        recalls.append(len(exact.intersection(number for _, number, _ in found)) / DEPTH)
    report(f"of the exact top ten, among {arguments.passages:,} passages", fmean(recalls), ".1%")
    report("MB added to the process", resident_megabytes() - before, ".0f")
    report("CPU ms a search, median", median(seconds) * 1000, ".0f")


if __name__ == "__main__":
    main()
