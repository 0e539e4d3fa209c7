"""How many of a Chinese site's commonest words are reached from their pinyin, with other sites in the same index.

python -m benchmarks.pinyin CHINESE_SITE_FOLDER [OTHER_SITE_FOLDER ...]
"""

import argparse
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from pypinyin import lazy_pinyin

from benchmarks.crawling import start_crawl
from engine.config import Settings
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.store.crawl import pages, snapshots
from engine.store.database import Store
from engine.text.dictionary import Dictionary
from engine.text.tokens import HAN_RUN
from example.static import served

WORDS = 200


def commonest_words(store: Store) -> list[str]:
    """The words of two characters that the pages use most often."""
    with store.read() as db:
        ids = [page.id for batch in pages.batches(db) for page in batch if page.searchable]
        texts = [document.text for document in snapshots.documents(db, ids).values()]
    cut = Dictionary().cut
    counts = Counter(word for text in texts for run in HAN_RUN.findall(text) for word in cut(run) if len(word) == 2)
    return [word for word, _ in counts.most_common(WORDS)]


def measure(settings: Settings) -> None:
    with Store(settings) as store, closing(Searcher(store)) as searcher:
        words = commonest_words(store)
        for name, separator in (("without spaces", ""), ("with spaces", " ")):
            typed = {word: separator.join(lazy_pinyin(word)) for word in words}
            suggested = {word for word in words if searcher.search(SearchRequest(typed[word])).suggestion == word}
            offered = {word for word in words if searcher.complete(typed[word], None)[:1] == [word]}
            missed = [f"{word} ({typed[word]})" for word in words if word not in suggested | offered]
            print(f"{name}: {len(words) - len(missed)} of {len(words)} suggested or completed first")
            print(f"  {len(suggested)} suggested, {len(offered)} completed first. Missed: {', '.join(missed)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sites", type=Path, nargs="+", help="folders with an index.html")
    folders = parser.parse_args().sites
    with TemporaryDirectory() as home:
        settings = Settings(home=Path(home), embedding_model="off")
        for folder in folders:
            with served(folder) as base:
                crawl = start_crawl(settings, {"url": base}, stderr=subprocess.PIPE, text=True)
                log = crawl.communicate()[1]
            if crawl.returncode:
                raise SystemExit(log)
        measure(settings)


if __name__ == "__main__":
    main()
