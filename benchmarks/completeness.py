"""What `why` says of each HTML page that `wget -r` fetches: python -m benchmarks.completeness SITE_FOLDER ..."""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.crawling import start_crawl
from engine.config import Settings
from engine.index.backend_choice import open_backend
from engine.operate.why import Explanation, explain
from engine.store.crawl import pages
from engine.store.database import Store
from example.static import served

EXAMPLES = 5


def fetched_by_wget(url: str) -> list[str]:
    """The URLs of the HTML pages that links lead to. wget's -E ends the name of each saved page in .html."""
    with TemporaryDirectory() as scratch:
        saving = ["-nd", "-E", "--default-page=index", "--delete-after", "-P", scratch]
        # Where a link adds the same parameter again and again, wget would never end.
        no_repeats = ["--regex-type=pcre", r"--reject-regex=[?&]([^&]+)&(.*&)?\1(&|$)"]
        command = ["wget", "-r", "-l", "inf", "-nv", "--no-proxy", *saving, *no_repeats, url]
        log = subprocess.run(command, capture_output=True, text=True, errors="replace").stderr
    return sorted(set(re.findall(r'URL:(\S+) .* -> ".*\.html?(?:\.\d+)?(?:\.tmp)?"', log)))


def report_reasons(answers: Iterable[Explanation]) -> None:
    by_reason = defaultdict(list)
    for answer in answers:
        by_reason[answer.reason].append(answer)
    for reason, group in sorted(by_reason.items(), key=lambda pair: -len(pair[1])):
        print(f"  {len(group):>6,} {reason}")
        for answer in [answer for answer in group if not answer.searchable][:EXAMPLES]:
            print(f"           {answer.url}: {answer.message}")


def measure(folder: Path) -> None:
    with served(folder) as url, TemporaryDirectory() as home:
        settings = Settings(home=Path(home))
        start_crawl(settings, {"url": url}, stderr=subprocess.DEVNULL).wait()
        with Store(settings) as store, store.read() as db, closing(open_backend(settings)) as backend:
            answers = [explain(store, page) for page in fetched_by_wget(url)]
            searchable, indexed = sum(page.searchable for page in pages.where(db)), backend.count()
    print(
        f"{folder.name}: wget fetches {len(answers):,} pages; the index holds {indexed:,} of {searchable:,} documents"
    )
    report_reasons(answers)


if __name__ == "__main__":
    for name in sys.argv[1:] or sys.exit(__doc__):
        measure(Path(name))
