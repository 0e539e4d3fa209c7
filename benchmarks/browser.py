"""Whether what a browser shows of a site on loopback can be found, after a crawl with the default options.

wget lists the site's pages, and Chromium gives the words of each. Every word is then searched for, and counts as found
only if a hit has its page's URL. The exit status is 1 if too few words are found or a page is demoted as spam.
"""

import argparse
import subprocess
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.completeness import fetched_by_wget, report_reasons
from benchmarks.crawling import start_crawl
from benchmarks.relevance import report
from engine.config import Settings
from engine.index.backend_choice import open_backend
from engine.index.query import Where
from engine.model import Reason
from engine.operate.chromium import launch_options
from engine.operate.why import explain
from engine.search.request_limits import MAX_LIMIT
from engine.search.results import Hit, SearchRequest
from engine.search.searcher import Searcher
from engine.signals.prior import SPAM
from engine.store.database import Store

LEAST_FOUND = 0.995
MISSES_LISTED = 30

Pairs = set[tuple[str, str]]  # a word, and the URL of a page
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
            tab.context.clear_cookies()  # or a shop would show the pages that were read before
            tab.goto(url, wait_until="networkidle", timeout=240_000)
            shown[url] = dict(tab.evaluate(_READ_LINES))
    return shown


def words_to_find(shown: Mapping[str, Lines]) -> Pairs:
    """The words that the pages show, apart from the lines that every page shows."""
    everywhere = set.intersection(*map(set, shown.values()))
    return {(word, url) for url, lines in shown.items() for line in lines.keys() - everywhere for word in lines[line]}


def all_hits(searcher: Searcher, word: str) -> list[Hit]:
    hits: list[Hit] = []
    request = SearchRequest(word, mode="words", autocorrect=False, limit=MAX_LIMIT)
    while len(batch := searcher.search(request).hits) == MAX_LIMIT:
        hits, request = hits + batch, replace(request, page=request.page + 1)
    return hits + batch


def search_for(words: Iterable[str], store: Store) -> Pairs:
    with closing(Searcher(store)) as searcher:
        return {(word, hit.url) for word in words for hit in all_hits(searcher, word)}


def find_spam(settings: Settings) -> list[str]:
    """Each demoted page, with the cause. Pages that are folded under another are checked too."""
    with closing(open_backend(settings)) as backend:
        reader = backend.reader()
        indexed = [hit.page for hit in reader.find(Where(), backend.count(), fold=False).hits] if reader else []
    return [f"{page.url}: {' '.join(page.notes)}" for page in indexed if SPAM.intersection(page.factors)]


def compare(store: Store, start_url: str) -> bool:
    """Print the figures, and say whether they are good enough."""
    answers = {url: explain(store, url) for url in fetched_by_wget(start_url)}
    report("pages that wget reaches", len(answers), ",d")
    report_reasons(answers.values())

    # A page with the same text as another is left out. That is right only if its words find the other.
    stands_for = {url: answer.url for url, answer in answers.items() if answer.searchable}
    stands_for |= {url: one.target for url, one in answers.items() if one.reason is Reason.DUPLICATE and one.target}
    shown = read_in_browser(stands_for, store.settings)
    wanted = words_to_find(shown)
    found = search_for({word for word, _ in wanted}, store)
    share = report_words(wanted, missed={(word, url) for word, url in wanted if (word, stands_for[url]) not in found})

    spam = find_spam(store.settings)
    report("pages demoted as spam", len(spam), ",d")
    for page in spam:
        print(f"           {page}")
    return share >= LEAST_FOUND and not spam


def report_words(wanted: Pairs, missed: Pairs) -> float:
    """Returns the share that was found."""
    report("words, less the lines on every page", len(wanted), ",d")
    report("  that find their page", share := 1 - len(missed) / len(wanted), ".2%")
    examples = dict(sorted(missed))
    for word, pages in Counter(word for word, _ in sorted(missed)).most_common(MISSES_LISTED):
        print(f"  {pages:>6,} miss {word!r}, such as {examples[word]}")
    return share


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.browser", description=__doc__)
    parser.add_argument("url", help="the site's start page")
    parser.add_argument("--home", type=Path, help="a new folder that keeps the crawl, to look into afterwards")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        settings = Settings(home=arguments.home or Path(scratch))
        if start_crawl(settings, {"url": arguments.url}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait():
            raise SystemExit(f"The crawl of {arguments.url} failed.")
        with Store(settings) as store:
            raise SystemExit(not compare(store, arguments.url))


if __name__ == "__main__":
    main()
