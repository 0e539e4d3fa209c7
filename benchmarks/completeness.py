"""What `why` says of each HTML page that `wget -r` fetches: python -m benchmarks.completeness SITE_FOLDER ..."""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from engine.config import Settings
from engine.index.backend_choice import open_backend
from engine.operate.crawl_command import start_crawl
from engine.operate.why import explain
from engine.store.crawl import pages
from engine.store.database import Store
from example.static import served


def fetched_by_wget(url: str, scratch: Path) -> list[str]:
    command = ["wget", "-r", "-l", "inf", "-nv", "--no-proxy", "--delete-after", "-P", str(scratch), url]
    log = subprocess.run(command, capture_output=True, text=True, errors="replace").stderr
    return sorted({found for found in re.findall(r"URL:(\S+)", log) if re.search(r"(/|\.html?)(\?.*)?$", found)})


def measure(folder: Path) -> None:
    with served(folder) as url, tempfile.TemporaryDirectory() as scratch:
        settings = Settings(home=Path(scratch, "home"))
        start_crawl(settings, {"url": url}, stderr=subprocess.DEVNULL).wait()
        with Store(settings) as store, store.read() as db, closing(open_backend(settings)) as backend:
            answers = [explain(store, page) for page in fetched_by_wget(url, Path(scratch, "wget"))]
            searchable, indexed = sum(page.searchable for page in pages.where(db)), backend.count()
    print(
        f"{folder.name}: wget fetches {len(answers):,} pages; the index holds {indexed:,} of {searchable:,} documents"
    )
    for reason, count in Counter(answer.reason for answer in answers).most_common():
        example = next(answer for answer in answers if answer.reason is reason)
        print(f"  {count:>6,} {reason}" + ("" if example.searchable else f", such as {example.url}: {example.message}"))


if __name__ == "__main__":
    for name in sys.argv[1:] or sys.exit(__doc__):
        measure(Path(name))
