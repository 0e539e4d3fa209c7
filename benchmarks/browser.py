"""Whether what a browser shows of a site on loopback can be found, after a crawl with the default options.

wget lists the site's pages, and Chromium gives the words of each. Every word is then searched for, and counts as found
only if a hit has its page's URL. The exit status is 1 if too few words are found or a page is demoted as spam.
"""

import argparse
import json
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.completeness import fetched_by_wget, report_reasons
from benchmarks.relevance import report
from engine.config import Settings
from engine.index.backend_choice import open_backend
from engine.index.query import Where
from engine.model import Reason
from engine.operate.chromium import launch_options
from engine.operate.crawl_command import start_crawl
from engine.operate.why import explain
from engine.search.results import Hit, SearchRequest
from engine.search.searcher import MAX_LIMIT, Searcher
from engine.signals.prior import SPAM
from engine.store.database import Store

LEAST_FOUND = 0.995
MISSES_LISTED = 30

Lines = dict[str, list[str]]  # each line or table cell that a page shows, with its words

_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
# The browser also says what a word is, so that the measure doesn't depend on Orbweave's tokenizer.
_READ_LINES = """async () => {
    scrollTo(0, document.body.scrollHeight);
    await new Promise(done => requestIdleCallback(done, {timeout: 2000}));
    const segmenter = new Intl.Segmenter(undefined, {granularity: "word"});
    const words = line => [...segmenter.segment(line)].filter(part => part.isWordLike).map(part => part.segment);
    return document.body.innerText.toLowerCase().split(/[\\n\\t]/).map(line => [line.trim(), words(line)]);
}"""


def read_in_browser(urls: Iterable[str], settings: Settings) -> dict[str, Lines]:
    shown = {}
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(**launch_options(settings, _LOOPBACK_ONLY)).new_page()
        for url in urls:
            tab.goto(url, wait_until="networkidle", timeout=240_000)
            shown[url] = dict(tab.evaluate(_READ_LINES))
    return shown


def words_to_find(shown: Mapping[str, Lines]) -> dict[str, set[str]]:
    """Each page's distinct words, apart from those that it has only in lines that every page has."""
    pages_with = Counter(line for lines in shown.values() for line in lines)
    return {
        url: {word for line, words in lines.items() if pages_with[line] < len(shown) for word in words}
        for url, lines in shown.items()
    }


def all_hits(searcher: Searcher, word: str) -> list[Hit]:
    hits: list[Hit] = []
    request = SearchRequest(word, mode="words", autocorrect=False, limit=MAX_LIMIT)
    while len(batch := searcher.search(request).hits) == MAX_LIMIT:
        hits, request = hits + batch, replace(request, page=request.page + 1)
    return hits + batch


def find_misses(searcher: Searcher, wanted: Mapping[str, set[str]]) -> dict[str, list[str]]:
    """For each word, the pages that show it and are not among its hits."""
    pages_with = defaultdict(set)
    for url, words in wanted.items():
        for word in words:
            pages_with[word].add(url)
    return {
        word: sorted(missed)
        for word, urls in sorted(pages_with.items())
        if (missed := urls - {hit.url for hit in all_hits(searcher, word)})
    }


def find_spam(settings: Settings) -> list[str]:
    """Each demoted page, with the cause. Pages that are folded under another are checked too."""
    with closing(open_backend(settings)) as backend:
        reader = backend.reader()
        indexed = [hit.page for hit in reader.find(Where(), backend.count(), fold=False).hits] if reader else []
    return [f"{page.url}: {' '.join(page.notes)}" for page in indexed if SPAM.intersection(page.factors)]


def compare(store: Store, shown: Mapping[str, Lines]) -> bool:
    """Print the figures, and say whether they are good enough."""
    answers = {url: explain(store, url) for url in shown}
    report("pages that wget reaches", len(answers), ",d")
    report_reasons(answers.values())

    # A page with the same text as another is left out. That is right only if its words find the other.
    stands_for = {url: answer.url for url, answer in answers.items() if answer.searchable}
    stands_for |= {url: one.target for url, one in answers.items() if one.reason is Reason.DUPLICATE and one.target}
    wanted: dict[str, set[str]] = defaultdict(set)
    for url, words in words_to_find({url: shown[url] for url in stands_for}).items():
        wanted[stands_for[url]] |= words
    with closing(Searcher(store)) as searcher:
        misses, spam = find_misses(searcher, wanted), find_spam(store.settings)

    total = sum(map(len, wanted.values()))
    found = 1 - sum(map(len, misses.values())) / total
    report("words, each counted once on each of its pages", total, ",d")
    report("  that find their page", found, ".2%")
    for word in sorted(misses, key=lambda word: -len(misses[word]))[:MISSES_LISTED]:
        print(f"  {len(misses[word]):>6,} miss {word!r}, such as {misses[word][0]}")
    report("pages demoted as spam", len(spam), ",d")
    for page in spam:
        print(f"           {page}")
    return found >= LEAST_FOUND and not spam


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.browser", description=__doc__)
    parser.add_argument("url", help="the site's start page")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the crawl and the browser's text for reuse")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        settings, saved = Settings(home=folder / "home"), folder / "shown.json"
        if start_crawl(settings, {"url": arguments.url}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait():
            raise SystemExit(f"The crawl of {arguments.url} failed.")
        if not saved.exists():
            saved.write_text(json.dumps(read_in_browser(fetched_by_wget(arguments.url), settings)))
        with Store(settings) as store:
            raise SystemExit(not compare(store, json.loads(saved.read_text())))


if __name__ == "__main__":
    main()
