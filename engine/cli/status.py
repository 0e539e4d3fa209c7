"""`orbweave status`."""

import json
import time
from contextlib import closing
from dataclasses import asdict
from typing import Any

from engine.cli.json_output import AsJson
from engine.config import load_settings
from engine.crawl import scrubbing
from engine.errors import BrokenIndex, OrbweaveError, Unavailable, printable
from engine.index import integrity
from engine.index.backend_choice import open_backend
from engine.operate import pending_access
from engine.operate.follow_up.registry import backlogs, describe_backlogs
from engine.operate.repairs import REBUILD_ADVICE
from engine.operate.status import SiteStatus, advice, counted, describe_reasons, describe_run, overview
from engine.store import damage
from engine.store.database import Store

_SCRUB_SECONDS = 0.5


def command(as_json: AsJson = False) -> None:
    """Show how the store, the index and each site stand."""
    with Store(load_settings()) as store, closing(open_backend(store.settings)) as backend:
        if not store.read_only:
            scrubbing.scrub_for(store, _SCRUB_SECONDS)
        whole, unwritten = overview(store), pending_access.count_unwritten(store)
        documents: int | None = None
        trouble: OrbweaveError | None = None
        try:
            integrity.check_complete(store, backend)
            documents = backend.count()
        except BrokenIndex as problem:
            trouble = Unavailable(f"{problem} {REBUILD_ADVICE}")
        except OrbweaveError as error:
            trouble = error
        if as_json:
            index = {"location": backend.describe(), "documents": documents, "behind": whole.behind}
            index["problem"] = str(trouble) if trouble else None
            index["unwritten_access_changes"] = unwritten
            report: dict[str, Any] = {
                "store": store.location,
                "index": index | {"rejected": whole.rejected},
                "pages": whole.pages,
            }
            report["waiting"] = {command: backlog.count for command, backlog in backlogs(store).items()}
            with store.read() as db:
                report["damaged"] = damage.recorded_urls(db)
            print(json.dumps(report | {"sites": [_fields(status) for status in whole.sites]}, indent=2))
        else:
            holding = "not available" if documents is None else counted(documents, "document")
            lines = [f"Store: {store.location}", f"Index: {backend.describe()}, {holding}"]
            if unwritten:
                lines.append(pending_access.describe(unwritten))
            if whole.behind:
                lines.append(
                    f"The index is behind by {counted(whole.behind, 'change')}. A crawl or reindex catches up."
                )
            lines += [f"The index rejected {url}: {cause}" for url, cause in list(whole.rejected.items())[:10]]
            lines += describe_backlogs(store)
            for status in whole.sites:
                lines += ["", *_lines(store, status)]
            if not whole.sites:
                lines.append("There are no sites yet. Crawl one with: orbweave crawl URL")
            print(printable("\n".join(lines)))
    if trouble:
        raise trouble


def _fields(status: SiteStatus) -> dict[str, Any]:
    counts = {"pages": status.pages, "reasons": status.reasons, "queued": status.queued, "held": status.held}
    state = {"running": status.running is not None, "last_run": status.last_run and asdict(status.last_run)}
    return {"name": status.site.name, "url": status.site.options.url, **counts, **state}


def _lines(store: Store, status: SiteStatus) -> list[str]:
    site, run = status.site, status.last_run
    details = ["Not crawled yet"] if run is None else [describe_run(run)]
    if run:
        details[0] += f" (began {time.strftime('%Y-%m-%d %H:%M', time.localtime(run.started_at))})"
        details.append(run.message or "")
    if status.running:
        details.append(f"Being crawled by {status.running}, with {counted(status.queued, 'URL')} waiting")
    elif site.pass_started is not None:
        details.append(f"Interrupted with {counted(status.queued, 'URL')} waiting. Crawl it again to go on.")
    details.append(describe_reasons(status.reasons))
    with store.read() as db:
        details += [line.removeprefix(f"{site.name}: ") for line in advice(db, site, status.reasons, status.held)]
    return [f"{site.name}: {counted(status.pages, 'page')} from {site.options.url}", *(f"  {d}" for d in details if d)]
