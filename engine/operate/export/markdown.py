"""A folder with a Markdown file for each page, and an llms.txt that lists them."""

import json
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote

from engine.extract.markdown.blocks import to_markdown
from engine.extract.markdown.syntax import escape_inline, link
from engine.operate.export.file_names import FileNames
from engine.operate.export.selection import ExportSelection
from engine.search.page_markdown import StoredPage, load_page
from engine.store.crawl import snapshots

INDEX = "llms.txt"
NO_TEXT = "with no text, such as images"
NOT_TO_BE_COPIED = "marked noarchive or nosnippet"


def write_markdown(selection: ExportSelection, folder: Path) -> int:
    names, entries = FileNames(INDEX), defaultdict(list)
    written: set[int] = set()  # of a URL that two sites hold, only the first
    for site, page in selection.pages():
        if page.key in written:
            continue
        stored = load_page(selection.db, site, page)
        if stored and (markdown := to_markdown(stored.blocks)):
            name = names.claim(page.url, "md")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"{_front_matter(stored)}\n{markdown}\n", "utf-8", "replace")
            entries[site.name].append(_entry(stored, name))
            written.add(page.key)
        elif snapshots.find_damaged(selection.db, [page.id]):
            selection.damaged_urls.append(page.url)
        else:
            refused = not stored and snapshots.documents(selection.db, [page.id])
            selection.left_out[NOT_TO_BE_COPIED if refused else NO_TEXT] += 1
    (folder / INDEX).write_text(_index(entries), "utf-8", "replace")
    return len(written)


def _front_matter(stored: StoredPage) -> str:
    """The page's YAML front matter. Values are written as JSON strings, which are valid YAML."""
    values = {"title": stored.title, "url": stored.page.url}
    return (
        "---\n"
        + "".join(f"{name}: {json.dumps(text, ensure_ascii=False)}\n" for name, text in values.items())
        + "---\n"
    )


def _entry(stored: StoredPage, name: str) -> str:
    description = stored.document.description
    return f"- {link(escape_inline(stored.title), quote(name))}" + (
        f": {escape_inline(description)}" if description else ""
    )


def _index(entries: dict[str, list[str]]) -> str:
    title = escape_inline(next(iter(entries))) if len(entries) == 1 else "Exported sites"
    sections = (f"## {escape_inline(site)}\n\n" + "\n".join(lines) for site, lines in entries.items())
    summary = "> The main text of each page, as Markdown. Each file begins with its page's title and URL."
    return "\n\n".join([f"# {title}", summary, *sections]) + "\n"
