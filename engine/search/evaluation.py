"""How well searches answer judged queries."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from engine.errors import BadInput
from engine.index.ranking_profile import Profile, load_profile
from engine.search.results import Mode, SearchRequest
from engine.search.searcher import Searcher
from engine.store.crawl.page_aliases import shown_as
from engine.store.database import Store, chunks
from engine.store.signals import page_signals
from engine.urls import parse_url, resolve, url_key

DEPTH = 10


@dataclass(frozen=True, slots=True)
class JudgedAnswer:
    query: str
    ndcg_at_10: float
    rank: int | None  # of the first relevant page
    expected: list[str]
    found: list[str]


@dataclass(frozen=True, slots=True)
class Evaluation:
    answers: list[JudgedAnswer]

    @property
    def ndcg_at_10(self) -> float:
        return fmean(answer.ndcg_at_10 for answer in self.answers)

    @property
    def mrr(self) -> float:
        return fmean(1 / answer.rank if answer.rank else 0 for answer in self.answers)

    def worst(self, count: int) -> list[JudgedAnswer]:
        return sorted((answer for answer in self.answers if answer.ndcg_at_10 < 1), key=lambda a: a.ndcg_at_10)[:count]


def locate(store: Store, judgments: dict[str, list[str]], base: str | None) -> tuple[dict[str, list[str]], list[str]]:
    """The judgments with the URLs that results show, and the judged URLs that are not searchable."""
    if base:
        base = parse_url(base)
    with store.read() as db:
        spellings = {path: _urls(path, base) for paths in judgments.values() for path in paths}
        shown = {
            path: next(filter(None, (shown_as(db, url) for url in urls)), None) for path, urls in spellings.items()
        }
    missing = [spellings[path][0] for path, url in shown.items() if not url]
    if len(missing) == len(shown):
        raise BadInput(f"None of the judged pages, such as {missing[0]}, is searchable. Check --base, or crawl first.")
    urls = {query: [shown[path] or spellings[path][0] for path in paths] for query, paths in judgments.items()}
    return {query: list(dict.fromkeys(found)) for query, found in urls.items()}, missing


def _urls(path: str, base: str | None) -> list[str]:
    """What a path may mean: the base is a folder, with or without its last slash, or else a page."""
    ways = [(base.rstrip("/") + "/", path.lstrip("/")), (base, path)] if base else [("", path)]
    if urls := [url for start, rest in ways if (url := resolve(start, rest))]:
        return urls
    raise BadInput(f"{path[:200]!r} is not a URL." + ("" if base else " Say what it is relative to, with --base."))


def evaluate(searcher: Searcher, judgments: dict[str, list[str]]) -> Evaluation:
    return Evaluation([answer(searcher, query, expected) for query, expected in judgments.items()])


def answer(searcher: Searcher, query: str, expected: list[str], mode: Mode = "auto") -> JudgedAnswer:
    try:
        found = [hit.url for hit in searcher.search(SearchRequest(query, groups=None, limit=DEPTH, mode=mode)).hits]
    except BadInput as error:
        raise BadInput(f"{query[:60]!r}: {error}") from None
    return judge(query, expected, found)


def judge(query: str, expected: list[str], found: list[str]) -> JudgedAnswer:
    """Score one query's results. A page is either relevant or not, and counts once."""
    keys = list(map(url_key, found))
    ranks = sorted({keys.index(key) + 1 for key in map(url_key, expected) if key in keys})
    ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(len(expected), DEPTH) + 1))
    gain = sum(1 / math.log2(rank + 1) for rank in ranks)
    return JudgedAnswer(query, gain / ideal, min(ranks, default=None), expected, found)


@contextmanager
def trying(store: Store, profile: Profile) -> Iterator[Searcher]:
    """A searcher with another ranking profile.

    Priors are stored in the index, so other priors need a temporary index.
    """
    if profile.prior == load_profile(store.settings).prior:
        with closing(Searcher(store, profile)) as searcher:
            yield searcher
        return
    from engine.index.backend_choice import open_embedded
    from engine.index.sync.compose import Composer

    with TemporaryDirectory(prefix="eval-", dir=store.settings.home) as folder:
        backend, composer = open_embedded(Path(folder)), Composer(profile.prior, time.time())
        with backend.rebuild() as writer, store.read() as db:
            for chunk in chunks(page_signals.every_id(db), 200):
                writer.write([one.document for one in composer.compose(db, page_signals.by_ids(db, chunk))], [])
        with closing(Searcher(store, profile, backend)) as searcher:
            yield searcher
