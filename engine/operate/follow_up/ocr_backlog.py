"""How many scanned pages wait for OCR, and whether this machine can read them."""

import shlex
import sys
from importlib.util import find_spec

from engine.config import Settings
from engine.operate.follow_up.backlog import Backlog
from engine.store.crawl import ocr_queue
from engine.store.database import SiteIds, Store

_EXAMPLES = 10


def backlog(store: Store, site_ids: SiteIds = None) -> Backlog:
    with store.read() as db:
        count = ocr_queue.count(db, site_ids) if store.settings.ocr else 0
        blocked = obstacle(store.settings) if count else None
        examples = ocr_queue.waiting_urls(db, site_ids, _EXAMPLES) if blocked else ()
    return Backlog(count, "Scanned PDF pages waiting for OCR", blocked, tuple(examples))


def obstacle(settings: Settings) -> str | None:
    """Why OCR can't run here, and how to change that. None if it can."""
    if not settings.ocr:
        return "OCR is turned off. Set ORBWEAVE_OCR=on."
    if find_spec("rapidocr") is None:
        return f"The OCR engine is not installed. Get it with `{shlex.quote(sys.executable)} -m pip install rapidocr`."
    return None
