"""Relevance by words alone and with meaning, through a real crawl with default settings.

python -m benchmarks.questions SITE_FOLDER JUDGMENTS.tsv... [--cluster URL] [--home FOLDER]
"""

import argparse
import os
import subprocess
import sys
import uuid
import zlib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from benchmarks.relevance import Judged, crawl, remove_index, report, template_answers
from engine.config import PREFIX, Settings
from engine.index.sync import Sync
from engine.search.evaluation import Evaluation, JudgedAnswer, answer, locate
from engine.search.judgments import read_judgments
from engine.search.results import Mode
from engine.search.searcher import Searcher
from engine.store.crawl import sites
from engine.store.database import Store


def is_held_out(query: str) -> bool:
    """A third of the queries. Choose weights on the others, and don't read the results of these."""
    return zlib.crc32(query.encode()) % 3 == 0


def report_both_parts(name: str, answers: list[JudgedAnswer]) -> None:
    report(f"{name} ({len(answers)} queries)", Evaluation(answers).ndcg_at_10)
    report("    the held-out third", Evaluation([one for one in answers if is_held_out(one.query)]).ndcg_at_10)


def measure(store: Store, sets: dict[str, Judged], backend: str, modes: list[Mode]) -> None:
    with closing(Searcher(store)) as searcher:
        for name, judged in sets.items():
            for mode in modes:
                answers = [answer(searcher, query, urls, mode) for query, urls in judged.items()]
                report_both_parts(f"{name}, {backend}, {mode}", answers)


def measure_cluster(home: Path, url: str, sets: dict[str, Judged]) -> None:
    settings = Settings.model_validate({"home": home, "elasticsearch_url": url, "index": f"q-{uuid.uuid4().hex[:8]}"})
    with Store(settings) as store, closing(Sync(store)) as sync:
        try:
            sync.rebuild()
            measure(store, sets, "cluster", ["auto"])
            for name, judged in sets.items():
                report_both_parts(f"{name}, template", template_answers(settings, judged))
        finally:
            remove_index(settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("site", type=Path, help="a folder with an index.html")
    parser.add_argument("judgments", type=Path, nargs="+")
    parser.add_argument("--cluster", metavar="URL", help="also measure on this cluster, in a scratch index")
    parser.add_argument("--home", type=Path, help="keep the crawl and its vectors here, and use them again")
    parser.add_argument("--modes", nargs="*", choices=get_args(Mode), default=["words", "auto"])
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        settings = Settings(home=arguments.home or Path(scratch))
        if not any(settings.home.glob("store.*")):
            crawl(settings, arguments.site)
        subprocess.run([sys.executable, "-m", "engine", "embed"], env=default_environment(settings), check=True)
        with Store(settings) as store:
            with store.read() as db:
                [site] = sites.every(db)
            sets = {str(path): locate(store, read_judgments(path), site.options.url)[0] for path in arguments.judgments}
            measure(store, sets, "embedded", arguments.modes)
        if arguments.cluster:
            measure_cluster(settings.home, arguments.cluster, sets)


def default_environment(settings: Settings) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
    return kept | settings.as_variables()


if __name__ == "__main__":
    main()
