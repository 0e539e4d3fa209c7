"""How many code blocks and table cells survive in Markdown: python -m benchmarks.markdown [PAGES]

It samples the pages of the installation in ORBWEAVE_HOME. lxml reads each page's HTML, markdown-it reads its Markdown,
and a block or a cell counts if the page's extracted main text holds it.
"""

import random
import sys
from collections import Counter

from lxml import html
from markdown_it import MarkdownIt

from engine.config import load_settings
from engine.document import Resource
from engine.extract.strings import decode
from engine.search.page_markdown import read_page, without_spaces
from engine.store.crawl import sites, snapshots
from engine.store.database import Store
from engine.store.reports import exported_pages

_markdown = MarkdownIt("commonmark").enable("table")


def code_blocks(page: html.HtmlElement) -> list[str]:
    """Each with its lines and their indentation, and without the blank lines around it."""
    for line_break in page.xpath("//pre//br"):
        line_break.text = "\n"
    listings = (listing.text_content().splitlines() for listing in page.iter("pre"))
    return ["\n".join(line.rstrip() for line in lines).strip("\n") for lines in listings]


def cells(page: html.HtmlElement) -> list[str]:
    """Without spaces, and without the carets that mark superscripts."""
    return [_bare(cell.text_content()) for cell in page.iter("td", "th")]


def _bare(text: str) -> str:
    return without_spaces(text).replace("^", "").replace("\u200b", "")


def compare(url: str, markup: str, main_text: str, markdown: str, counts: Counter[str]) -> None:
    source = html.fromstring(markup.encode(), parser=html.HTMLParser(encoding="utf-8"))
    result, main = html.fromstring(f"<div>{_markdown.render(markdown)}</div>"), _bare(main_text)
    kept_code, kept_cells, all_text = set(code_blocks(result)), set(cells(result)), _bare(result.text_content())
    for code in code_blocks(source):
        if _bare(code) and _bare(code) in main:
            counts.update(["code blocks", *["code blocks kept"] * (code in kept_code)])
            if code not in kept_code:
                print(f"lost code: {url} {code[:80]!r}")
    for cell in cells(source):
        if cell and cell in main:
            counts.update(
                ["cells", *["cells kept"] * (cell in all_text), *["cells kept as cells"] * (cell in kept_cells)]
            )
            if cell not in all_text:
                print(f"lost cell: {url} {cell[:80]!r}")


def main(sample: int = 60) -> None:
    with Store(load_settings()) as store, store.read() as db:
        for site in sites.every(db):
            counts: Counter[str] = Counter()
            pages = sorted(exported_pages.searchable(db, site.id), key=lambda page: page.url)
            pages = [page for page in pages if "html" in (page.content_type or "")]
            for page in random.Random(0).sample(pages, min(sample, len(pages))):
                if snapshot := snapshots.get(db, page.id):
                    markup = decode(Resource(page.url, snapshot.body, snapshot.headers))[1]
                    compare(page.url, markup, snapshot.document.text, read_page(store, page.url, None).markdown, counts)
            print(site.name, dict(sorted(counts.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
