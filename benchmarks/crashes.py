"""A crawl that is killed again and again must end like an unbroken one.

python -m benchmarks.crashes SITE_FOLDER JUDGMENTS.tsv [--opensearch]

With --opensearch it starts a node of its own, and also stops and restarts that midway.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from benchmarks.crawling import start_crawl
from benchmarks.servers import SearchNode
from engine.config import Settings
from engine.search.judgments import read_judgments
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.store.crawl import links, pages, runs, sites
from engine.store.database import Store
from example.static import served

KILLS = 20
SEED = 4


def contents(settings: Settings, queries: list[str]) -> dict[str, set[Any]]:
    with Store(settings) as store, store.read() as db, closing(Searcher(store)) as searcher:
        known = {page.id: page for page in pages.where(db)}
        return {
            "pages": {(p.url, p.reason, p.depth, p.text_hash) for p in known.values()},
            "links": {(known[a].url, known[b].url, flags) for a, b, flags in links.followed_from(db, known)},
            "top tens": {(q, *(hit.url for hit in searcher.search(SearchRequest(q)).hits)) for q in queries},
        }


def visited(settings: Settings) -> int:
    with Store(settings) as store, store.read() as db:
        return sum(run.visited for run in runs.history(db))


def crawl(settings: Settings, url: str, until: int | None = None, then: Callable[[Any], None] | None = None) -> int:
    """Crawl, and do something to the process once so many pages have been visited in all."""
    process = start_crawl(settings, {"url": url}, stderr=subprocess.DEVNULL)
    if until is not None and then:
        while process.poll() is None and visited(settings) < until:
            time.sleep(0.02)
        then(process)
    return process.wait()


def crawl_with_kills(settings: Settings, url: str, total: int, indexing_seconds: float) -> None:
    """Most kills come at a random page, and the last few at a random moment of the final indexing."""
    chance, hits = random.Random(SEED), 0
    early = sorted(chance.sample(range(total * 3 // 4), KILLS - 4))
    while hits < KILLS:
        with Store(settings) as store, store.read() as db:
            finished = all(site.pass_started is None for site in sites.every(db))
        # A finished crawl starts over, so the end of its work is a whole site further on.
        goal, spread = (
            (early.pop(0), 0.05) if early else (max(total, visited(settings) + total * finished), indexing_seconds)
        )

        def kill(process: Any, spread: float = spread) -> None:
            time.sleep(chance.uniform(0, spread))
            process.kill()

        hits += crawl(settings, url, max(goal, visited(settings) + 1), kill) < 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("judgments", type=Path)
    parser.add_argument("--opensearch", action="store_true")
    arguments = parser.parse_args()
    queries = list(read_judgments(arguments.judgments))
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        scratch.chmod(0o755)
        url = stack.enter_context(served(arguments.site))
        node = SearchNode(scratch / "opensearch") if arguments.opensearch else None
        if node:
            stack.callback(node.stop)
            node.wait_for_green(1)

        def installation(name: str) -> Settings:
            return Settings.model_validate(
                {"home": scratch / name, "index": name, "elasticsearch_url": node and str(node.api.base_url)}
            )

        unbroken, killed, interrupted = map(installation, ("unbroken", "killed", "interrupted"))
        crawl(unbroken, url)
        with Store(unbroken) as store, store.read() as db:
            indexing_seconds = time.time() - (runs.history(db)[0].ended_at or 0)
        total, expected = visited(unbroken), contents(unbroken, queries)
        crawl_with_kills(killed, url, total, indexing_seconds / 3)
        trials = {f"{KILLS} kills": killed}
        if node:
            print(
                "with the node stopped midway, the crawl exits with",
                crawl(interrupted, url, total // 2, lambda _: node.stop()),
            )
            node.start()
            node.wait_for_green(1)
            trials["an outage"] = interrupted
        differences = 0
        for name, settings in trials.items():
            crawl(settings, url)
            for part, found in contents(settings, queries).items():
                differences += found != expected[part]
                same, total = len(found & expected[part]), len(found | expected[part])
                print(f"after {name}: {same:,} of {total:,} {part} are the same")
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
