"""Crawling and searching real sites, against a spider that only fetches, and a plain OpenSearch index."""

import json
from itertools import compress
from pathlib import Path
from typing import Any

from benchmarks.servers import BIN, PROJECT, SearchNode, Server, wait_until
from benchmarks.speed.harness import Bench, Home, Nginx, api_request, cost, latencies, p95, report
from engine.config import Settings
from engine.index.vectors.model_choice import chosen_models
from engine.store.crawl import pages, snapshots
from engine.store.database import Store, chunks
from engine.store.indexing import vectors
from engine.text.query_kind import QueryKind, kind_of

BASELINE = PROJECT / "benchmarks/baseline_spider.py"
WARM_UP_ROUNDS = 3
EMBEDDING_WAIT_SECONDS = 600  # the models may have to be downloaded


def measure_crawls(bench: Bench, site: Path) -> tuple[Nginx, Home]:
    nginx, home = bench.serve(site), bench.home(site.name)
    command = [BIN / "scrapy", "runspider", BASELINE, "-a", f"url={nginx.url}", "-O", "pages.jsonl"]
    stock = cost(lambda: Server(bench.scratch / f"stock-{site.name}", command, {})).seconds
    first = home.crawl(nginx.url).seconds
    report(f"first crawl of {site.name}", f"{stock / first:.2f} times as fast", f"{first:.2f} s against {stock:.2f} s")
    nginx.statuses()
    again = home.crawl(nginx.url).seconds
    detail = f"{again:.1f} s, {again / first:.0%} of the first; {nginx.statuses().count('200')} bodies downloaded"
    report(f"recheck of {site.name}", f"{stock / again:.1f} times as fast", detail)
    with Store(Settings(home=home.folder)) as store, store.read() as db:
        count = pages.count_searchable(db)
    stored, indexed = (sum(f.stat().st_size for f in home.folder.glob(p)) / count for p in ("store.*", "index/*/*"))
    report(
        f"bytes per page of {site.name}", f"{stored + indexed:,.0f}", f"{indexed:,.0f} of them index; {count:,} pages"
    )
    return nginx, home


def measure_searches(bench: Bench, nginx: Nginx, home: Home, queries: list[str]) -> None:
    start_up = min(cost(lambda: home.start("orbweave", "search", queries[0])).seconds for _ in range(3))
    report("orbweave search, the whole command", f"{start_up:.2f} s", "")
    node = SearchNode(bench.scratch / "opensearch")
    try:
        node.wait_for_green(nodes=1)
        _load_plain_index(node, home)
        theirs = _warm_latencies(node.api.base_url.port or 0, [_multi_match(query) for query in queries])
        clustered = bench.home("clustered", ORBWEAVE_ELASTICSEARCH_URL=str(node.api.base_url))
        report("first crawl into OpenSearch", f"{clustered.crawl(nginx.url).seconds:.1f} s", "")
        for name, installation in (("/api/search p95", home), ("/api/search p95 on OpenSearch", clustered)):
            with installation.serving() as port:
                _wait_for_vectors(installation)
                ours = _warm_latencies(port, [api_request(query) for query in queries])
            _report_searches(name, queries, ours, theirs)
    finally:
        node.stop()


def _report_searches(name: str, queries: list[str], ours: list[float], theirs: list[float]) -> None:
    """Compare all the queries, and then only those that are not searched by meaning too."""
    by_words = [kind_of(query) is QueryKind.LOOK_UP for query in queries]
    for label, chosen in ((name, [True] * len(queries)), (f"    the {sum(by_words)} that go by words alone", by_words)):
        own, plain = (p95(list(compress(times, chosen))) for times in (ours, theirs))
        report(label, f"{own / plain:.2f} of its time", f"{own:.1f} ms against {plain:.1f} ms for multi_match")


def _wait_for_vectors(home: Home) -> None:
    """Wait until the server has embedded some passages with each model. Before that, it goes by words alone."""
    with Store(Settings(home=home.folder)) as store:
        choice = chosen_models(store.settings)
        assert choice

        def has_vectors() -> bool:
            with store.read() as db:
                return all(vectors.has_vectors(db, model.id) for model in choice.models)

        wait_until(has_vectors, "the server to embed a passage with each model", EMBEDDING_WAIT_SECONDS)


def _load_plain_index(node: SearchNode, home: Home) -> None:
    with Store(Settings(home=home.folder)) as store, store.read() as db:
        for ids in chunks((page.id for page in pages.where(db) if page.searchable), 200):
            documents = snapshots.documents(db, ids).values()
            lines = "".join(f'{{"index":{{}}}}\n{json.dumps({"title": d.title, "body": d.text})}\n' for d in documents)
            node.api.post(
                "/plain/_bulk", content=lines, headers={"Content-Type": "application/x-ndjson"}
            ).raise_for_status()
    node.api.post("/plain/_refresh").raise_for_status()


def _multi_match(query: str) -> tuple[str, str, Any]:
    match = {"multi_match": {"query": query, "fields": ["title^2", "body"]}}
    # Without the offset, a hit of over a million characters fails the whole search.
    highlight = {"fields": {"body": {"number_of_fragments": 1}}, "max_analyzer_offset": 999_999}
    body = {"query": match, "_source": ["title"], "highlight": highlight}
    return "POST", "/plain/_search", json.dumps(body).encode()


def _warm_latencies(port: int, requests: list[tuple[str, str, Any]]) -> list[float]:
    latencies(port, requests * WARM_UP_ROUNDS)  # for the JVM's compiler and the disk cache
    return latencies(port, requests)
