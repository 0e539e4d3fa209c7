"""Exports pages as a folder to browse offline, with their links rewritten to the local files."""

import posixpath
from html import escape
from pathlib import Path
from urllib.parse import quote

from engine.crawl.item_edits import ITEM_CONTENT_TYPE
from engine.document import Kind, Resource
from engine.extract.format_registry import by_label
from engine.extract.strings import decode
from engine.model import Page, Site
from engine.operate.export.file_names import FileNames
from engine.operate.export.rewriting import rewrite
from engine.operate.export.selection import ExportSelection
from engine.store.crawl import snapshots
from engine.store.crawl.snapshots import Snapshot
from engine.urls import url_key

FRONT_PAGE = "index.html"

_FRONT = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>Mirrored sites</title>
<body style="font: 1rem/1.8 system-ui; margin: 3rem auto; max-width: 44rem; padding: 0 1rem">
<h1>Mirrored sites</h1>
<ul>
{items}</ul>
"""


def write_mirror(selection: ExportSelection, folder: Path) -> int:
    """Write the mirror.

    Name every file first, so that links can be rewritten with one page in memory at a time.
    """
    layout = _Layout(selection)
    for _, page in selection.pages():
        if page.id in layout.page_ids:
            path = folder / layout.paths[page.key]
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(_content(selection, layout, page))
    (folder / FRONT_PAGE).write_text(_front_page(selection.sites, layout), encoding="utf-8")
    return len(layout.paths)


class _Layout:
    def __init__(self, selection: ExportSelection) -> None:
        self.paths: dict[int, str] = {}  # by URL identity
        self.page_ids: set[int] = set()  # of a URL that two sites hold, only the first
        self.first_paths: dict[int, str] = {}  # by site
        self._stands_for = {page.key: target for page, target in selection.aliases()}
        names = FileNames(FRONT_PAGE)
        for site, page in selection.pages():
            if page.key not in self.paths and (snapshot := selection.copy_of(page)):
                self.paths[page.key] = names.claim(page.url, _extension(snapshot))
                self.page_ids.add(page.id)
            if page.key in self.paths:
                self.first_paths.setdefault(site.id, self.paths[page.key])

    def path_of(self, url: str) -> str | None:
        """The file that holds a URL, or the page that it redirects to or copies."""
        key, passed = url_key(url), set()
        while key not in self.paths and key in self._stands_for and key not in passed:
            passed.add(key)
            key = url_key(self._stands_for[key])
        return self.paths.get(key)


def _extension(snapshot: Snapshot) -> str:
    """A file's extension.

    It decides which program opens the file, so it comes from the content and never from the URL.
    """
    document = snapshot.document
    if document.final and snapshot.headers.get("content-type") == ITEM_CONTENT_TYPE:
        return "html"  # a pipeline has edited its text, and the original file is not kept
    return (
        document.filetype if document.kind in (Kind.PAGE, Kind.DOCUMENT) and document.filetype in by_label() else "txt"
    )


def _content(selection: ExportSelection, layout: _Layout, page: Page) -> bytes:
    snapshot = snapshots.get(selection.db, page.id)
    assert snapshot, "an export reads the store as it was at one moment"
    if _extension(snapshot) != "html":
        return snapshot.body
    here = posixpath.dirname(layout.paths[page.key])

    def locate(url: str) -> str:
        path = layout.path_of(url)
        return quote(posixpath.relpath(f"/{path}", f"/{here}")) if path else url

    encoding, html = decode(Resource(page.url, snapshot.body, snapshot.headers))
    return rewrite(html, page.url, encoding, locate)


def _front_page(sites: list[Site], layout: _Layout) -> str:
    items = "".join(
        f'<li><a href="{quote(layout.path_of(site.options.url) or layout.first_paths[site.id])}">'
        f"{escape(site.name)}</a> <small>{escape(site.options.url)}</small>\n"
        for site in sites
        if site.id in layout.first_paths
    )
    return _FRONT.format(items=items)
