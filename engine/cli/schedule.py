"""`orbweave schedule`."""

import signal
import threading
from typing import Annotated

import typer

from engine.config import load_settings


def command(
    once: Annotated[bool, typer.Option("--once", help="Crawl what is due now, wait for it, and exit.")] = False,
) -> None:
    """Keep crawling the sites that are due. Crawls run here, or on the scrapyd nodes in ORBWEAVE_SCRAPYD_URL."""
    from engine.operate import logs
    from engine.operate.follow_up.background import work_off_all, working_in_background
    from engine.operate.scheduler import Scheduler
    from engine.store.database import Store

    settings = load_settings()
    logs.configure(settings)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with Store(settings) as store:
        scheduler = Scheduler(store)
        if once:
            scheduler.run_once(stop)
            work_off_all(store, stop)
        else:
            with working_in_background(store):
                scheduler.run(stop)
