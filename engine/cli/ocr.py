"""`orbweave ocr`."""

from engine.config import load_settings
from engine.errors import Unavailable


def command() -> None:
    """Read the scanned PDF pages that wait for OCR. It can be stopped and resumed, and several can run at once."""
    from engine.cli.progress_bar import run_with_progress
    from engine.operate.follow_up.ocr_backlog import backlog, obstacle
    from engine.operate.follow_up.ocr_worker import read_waiting_pages, update_index
    from engine.operate.status import counted
    from engine.store.database import Store

    with Store(load_settings()) as store:
        waiting = backlog(store)
        if (waiting.count or not store.settings.ocr) and (cause := obstacle(store.settings)):
            raise Unavailable(cause)
        done = run_with_progress("Reading scans", waiting.count, read_waiting_pages(store)) if waiting.count else 0
        update_index(store)
    print(f"Read {counted(done, 'scanned page')}." if waiting.count else "No scanned pages are waiting.")
