"""How well near-duplicates are found, and how many real pages are taken for copies or spam.

python -m benchmarks.copies SITE_FOLDER [SITE_FOLDER ...]

Each site is crawled. Then 200 of its pages are put into another template, with one word in fifty changed, and are
crawled as a second site.
"""

import argparse
import html
import random
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.crawling import start_crawl
from benchmarks.relevance import report
from engine.config import Settings
from engine.document import Document
from engine.model import Page
from engine.store.crawl import pages, snapshots
from engine.store.database import Store
from engine.store.signals import page_signals
from example.static import served

SEED = 6
COPIES = 200
CHANGED = 0.02

_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W\u4e00-\u9fff]+")
_TEMPLATE = """<!doctype html><meta charset="utf-8"><title>{title} | The Reading Room</title>
<div><div>The Reading Room</div><div>Handbooks, guides and more, gathered in one place</div></div>
<div>{text}</div>
<div>The Reading Room is run by volunteers. Write to us if a page is out of date, and we will look into it.</div>"""


def copy_of(document: Document, chance: random.Random) -> str:
    words = _WORD.findall(f"{document.title} {document.text}")

    def changed(text: str) -> str:
        return html.escape(_WORD.sub(lambda word: chance.choice(words) if chance.random() < CHANGED else word[0], text))

    tags = dict.fromkeys(document.headings, "h2")
    blocks = ("<{0}>{1}</{0}>".format(tags.get(line, "p"), changed(line)) for line in document.text.split("\n"))
    return _TEMPLATE.format(title=changed(document.title), text="\n".join(blocks))


def crawl(store: Store, folder: Path) -> dict[int, Page]:
    """The pages that a folder adds to the results."""
    with served(folder) as base:
        if start_crawl(store.settings, {"url": base}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait():
            raise SystemExit(f"The crawl of {folder} failed.")
    with store.read() as db:
        every = (page for batch in pages.batches(db) for page in batch)
        return {
            page.id: page for page in every if page.searchable and page.kind == "page" and page.url.startswith(base)
        }


def measure(store: Store, site: Path, mirror: Path) -> None:
    chance, real = random.Random(SEED), crawl(store, site)
    by_path = sorted(real.values(), key=lambda page: page.url.split("/", 3)[3])
    chosen = {f"{n}.html": page.id for n, page in enumerate(chance.sample(by_path, min(COPIES, len(real))))}
    with store.read() as db:
        before, documents = page_signals.by_ids(db, real), snapshots.documents(db, chosen.values())
    for name, page_id in chosen.items():
        (mirror / name).write_text(copy_of(documents[page_id], chance), encoding="utf-8")
    (mirror / "index.html").write_text("".join(f'<a href="{name}">{name}</a> ' for name in chosen))
    copied = {page.id: chosen.get(page.url.rpartition("/")[2]) for page in crawl(store, mirror).values()}
    with store.read() as db:
        group = {
            page_id: row.original_id or page_id for page_id, row in page_signals.by_ids(db, [*real, *copied]).items()
        }

    def family(page_id: int) -> int:
        """The group that a page, or the page that it was copied from, had before there were copies."""
        source = copied.get(page_id) or page_id
        return (source in before and before[source].original_id) or source

    found = sum(source is not None and group[page_id] == group[source] for page_id, source in copied.items())
    spam = sum(any(not note.startswith("Thin") for note in row.notes.splitlines()) for row in before.values())
    report(f"{site.name}: pages", len(real), ",d")
    report("  marked as spam", spam, ",d")
    report("  grouped under another of the site's pages", sum(bool(row.original_id) for row in before.values()), ",d")
    report(f"  of {len(chosen)} copies, grouped with their original", found / len(chosen), ".1%")
    report("  wrong merges", sum(family(page_id) != family(first) for page_id, first in group.items()), ",d")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sites", type=Path, nargs="+", help="folders with an index.html")
    for site in parser.parse_args().sites:
        with TemporaryDirectory() as home, TemporaryDirectory() as mirror, Store(Settings(home=Path(home))) as store:
            measure(store, site, Path(mirror))


if __name__ == "__main__":
    main()
