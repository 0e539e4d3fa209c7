"""Relevance by words through a real crawl with default settings, and what each signal adds.

python -m benchmarks.relevance SITE_FOLDER JUDGMENTS.tsv [--cluster URL] [--signals]
"""

import argparse
import random
import string
import subprocess
import uuid
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.crawling import start_crawl
from engine.config import Settings
from engine.index.cluster.connection import Connection
from engine.index.ranking_profile import Profile, parse_profile
from engine.index.sync import Sync
from engine.model import Role
from engine.search.evaluation import DEPTH, Evaluation, JudgedAnswer, answer, evaluate, judge, locate, trying
from engine.search.judgments import read_judgments
from engine.search.request_limits import MAX_QUERY_LENGTH
from engine.search.searcher import Searcher
from engine.store.crawl import pages
from engine.store.database import Store
from example.static import served

SEED = 5
SHORTEST_WITH_TYPO = 6

Judged = dict[str, list[str]]


def with_typo(query: str, chance: random.Random) -> str:
    """One letter is dropped, added, replaced, or swapped with the next character."""
    at = chance.choice([at for at, character in enumerate(query) if character in string.ascii_letters])
    head, letter, tail = query[:at], query[at], query[at + 1 :]
    other = chance.choice(string.ascii_lowercase.replace(letter.lower(), ""))
    slips = [head + tail, head + letter + other + tail, head + other + tail, head + tail[:1] + letter + tail[1:]]
    return chance.choice([slip for slip in slips if slip != query])


def report(name: str, value: float, form: str = ".3f") -> None:
    print(f"{name:<60}{value:{form}}", flush=True)


def measure_typos(searcher: Searcher, clean: Evaluation) -> None:
    chance = random.Random(SEED)
    long = [one for one in clean.answers if sum(c in string.ascii_letters for c in one.query) >= SHORTEST_WITH_TYPO]
    if long:
        slipped = Evaluation([answer(searcher, with_typo(one.query, chance), one.expected) for one in long])
        report(f"kept with one typo ({len(long)} queries)", slipped.ndcg_at_10 / Evaluation(long).ndcg_at_10, ".1%")


def measure_titles(store: Store, searcher: Searcher) -> None:
    with store.read() as db:
        titled = [
            page
            for batch in pages.batches(db)
            for page in batch
            if page.searchable and page.title and page.role == Role.PAGE
        ]
    uses = Counter(page.title for page in titled)
    own = [page for page in titled if uses[page.title] == 1]
    ranks = [answer(searcher, (page.title or "")[:MAX_QUERY_LENGTH], [page.url]).rank for page in own]
    report(f"in the top ten for its own title ({len(own)} pages)", fmean(rank is not None for rank in ranks), ".1%")
    report("first for its own title", fmean(rank == 1 for rank in ranks), ".1%")


def switches() -> dict[str, dict[str, Any]]:
    """For each signal, the [ranking] table that switches it off."""
    fields = {field: dict(weights) for field, weights in Profile().fields().items()}
    by_field = {field: {field: dict.fromkeys(ways, 0)} for field, ways in fields.items() if field != "body"}
    by_way = {
        way: {field: {way: 0} for field, ways in fields.items() if way in ways}
        for way in ("exact", "together", "near", "phrase", "name")
    }
    return by_field | by_way | {f"prior.{name}": {"prior": {name: 0}} for name in ("length", "inlinks", "authority")}


def measure_signals(store: Store, judged: Judged, clean: Evaluation) -> None:
    for name, table in switches().items():
        with trying(store, parse_profile(table)) as searcher:
            report(f"without {name}", evaluate(searcher, judged).ndcg_at_10 - clean.ndcg_at_10, "+.3f")


def measure_cluster(settings: Settings, judged: Judged, embedded: Evaluation) -> None:
    name = f"cluster, {settings.shards} shard{'s' * (settings.shards > 1)}"
    with Store(settings) as store, closing(Sync(store)) as sync, closing(Searcher(store)) as searcher:
        try:
            sync.rebuild()
            clustered, plain = evaluate(searcher, judged), template_answers(settings, judged)
        finally:
            remove_index(settings)
    report(f"{name}: nDCG@10", clustered.ndcg_at_10)
    tens = [(set(a.found), set(b.found)) for a, b in zip(embedded.answers, clustered.answers, strict=True)]
    overlaps = [len(a & b) / max(len(a), len(b)) for a, b in tens if a or b]
    report(f"{name}: top ten shared with embedded", fmean(overlaps), ".1%")
    report(f"{name}: template's nDCG@10", Evaluation(plain).ndcg_at_10)
    same = [a.found == b.found for a, b in zip(clustered.answers, plain, strict=True)]
    report(f"{name}: template's top ten in the same order", fmean(same), ".1%")


def crawl(settings: Settings, folder: Path) -> str:
    """Serve a folder and crawl it. Gives the URL that it had."""
    with served(folder) as base:
        process = start_crawl(settings, {"url": base}, stderr=subprocess.PIPE, text=True)
        log = process.communicate()[1]
    if process.returncode:
        raise SystemExit(log)
    return base


def remove_index(settings: Settings) -> None:
    with closing(Connection(settings)) as connection:
        for name in connection.read("GET", f"/{settings.index}*/_alias"):
            connection.write("DELETE", f"/{name}")
        connection.write("DELETE", f"/_scripts/{settings.index}")


def template_answers(settings: Settings, judged: Judged) -> list[JudgedAnswer]:
    with closing(Connection(settings)) as connection:
        return [judge(query, urls, _template(connection, settings, query)) for query, urls in judged.items()]


def _template(connection: Connection, settings: Settings, query: str) -> list[str]:
    request = {"id": settings.index, "params": {"q": query, "size": DEPTH}}
    options = "?search_type=dfs_query_then_fetch" if settings.shards > 1 else ""
    hits = connection.read("POST", f"/{settings.index}/_search/template{options}", request)["hits"]["hits"]
    return [hit["_source"]["url"] for hit in hits]


def measure(home: Path, base: str, judgments: Path, cluster: str | None, signals: bool) -> None:
    with Store(_settings(home)) as store, closing(Searcher(store)) as searcher:
        judged, missing = locate(store, read_judgments(judgments), base)
        clean = evaluate(searcher, judged)
        report(f"nDCG@10 ({len(judged)} queries, {len(missing)} judged pages missing)", clean.ndcg_at_10)
        report("MRR", clean.mrr)
        measure_typos(searcher, clean)
        measure_titles(store, searcher)
        if signals:
            measure_signals(store, judged, clean)
    for shards in (1, 3) if cluster else ():
        index = f"relevance-{uuid.uuid4().hex[:8]}"
        measure_cluster(_settings(home, elasticsearch_url=cluster, index=index, shards=shards), judged, clean)


def _settings(home: Path, **values: Any) -> Settings:
    """The defaults, whatever the environment says."""
    return Settings(home=home, **values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("site", type=Path, help="a folder with an index.html")
    parser.add_argument("judgments", type=Path)
    parser.add_argument("--cluster", metavar="URL", help="also measure on this cluster, in scratch indexes")
    parser.add_argument("--signals", action="store_true", help="also measure with each signal switched off")
    arguments = parser.parse_args()
    with TemporaryDirectory() as home:
        base = crawl(_settings(Path(home)), arguments.site)
        measure(Path(home), base, arguments.judgments, arguments.cluster, arguments.signals)


if __name__ == "__main__":
    main()
