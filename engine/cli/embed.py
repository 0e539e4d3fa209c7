"""`orbweave embed`."""

import os
from functools import partial

from engine.config import load_settings
from engine.errors import BadInput


def command() -> None:
    """Compute the vectors that find pages by meaning. It can be stopped and resumed."""
    from engine.cli.progress_bar import run_with_progress
    from engine.index.vectors.embedding_queue import EmbeddingQueue
    from engine.index.vectors.model_choice import MEANING_IS_OFF, chosen_models
    from engine.operate.follow_up.embedding import backlog, pages_to_embed
    from engine.operate.status import counted
    from engine.store.database import Store
    from engine.store.indexing import vectors

    os.nice(19)  # searches and crawls come first
    with Store(load_settings()) as store:
        if not (choice := chosen_models(store.settings)):
            raise BadInput(MEANING_IS_OFF)
        wanted, done = partial(pages_to_embed, store, choice), 0
        with store.write() as db:
            vectors.requeue_refused(db)
        if backlog(store).count:
            queue = EmbeddingQueue(store, choice, wanted)
            done = run_with_progress("Embedding passages", queue.prepare(), queue.embed())
            if queue.refused:
                print(
                    f"The embedding server refused {counted(queue.refused, 'passage')}; its log may say why. "
                    "The next run tries again."
                )
        skipped = wanted().skipped_sites
    if skipped:
        print(
            f"Left out {counted(len(skipped), 'protected site')}. "
            "To send their text to the embedding server, set ORBWEAVE_EMBEDDING_PRIVATE=true."
        )
    print(f"Embedded {counted(done, 'passage')}.")
