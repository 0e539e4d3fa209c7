"""`orbweave embed`."""

import os

from engine.config import load_settings
from engine.errors import BadInput, Unavailable


def command() -> None:
    """Give vectors to the passages that wait for them, so that pages are found by meaning. It can be stopped."""
    from engine.cli.progress_bar import run_with_progress
    from engine.index.vectors.embedding_queue import EmbeddingQueue
    from engine.index.vectors.model_loading import open_model
    from engine.operate.follow_up.embedding import backlog, pages_to_embed
    from engine.operate.status import counted
    from engine.store.database import Store

    os.nice(19)  # searches and crawls come first
    with Store(load_settings()) as store:
        if not (wanted := pages_to_embed(store)):
            raise BadInput("Search by meaning is off. Unset ORBWEAVE_EMBEDDING_MODEL, or name a model in it.")
        done = 0
        if backlog(store).count:
            try:
                # The model must work before the queue is touched, or a mistyped name would erase the vectors.
                (model := open_model(store.settings)).embed_passages(["Is this model ready?"])
            except Unavailable as error:
                raise Unavailable(f"{error} Search goes by words until pages have vectors.") from None
            queue = EmbeddingQueue(store, lambda: pages_to_embed(store) or wanted)
            done = run_with_progress("Embedding passages", queue.cut_changed_pages(), queue.embed(model))
    if wanted.skipped_sites:
        print(
            f"Left out {counted(len(wanted.skipped_sites), 'private site')}. "
            "To send their text to the embedding server, set ORBWEAVE_EMBEDDING_PRIVATE=true."
        )
    print(f"Embedded {counted(done, 'passage')}.")
