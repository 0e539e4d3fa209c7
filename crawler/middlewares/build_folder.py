"""Answers every request of a site with the option `folder` from disk, as a static host would, with no network."""

import asyncio
from pathlib import Path
from typing import Self
from xml.sax.saxutils import escape

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from crawler.http.response_reader import SKIMMED_BYTES, too_large
from crawler.request_errors import Refused
from engine.crawl.build_folder import BuildFolder, content_type_of
from engine.document import Kind
from engine.extract.extraction import guess
from engine.model import Failed, Reason

# The crawl learns of unlinked pages from a sitemap of this name, which is made from the folder's files.
FILE_LIST = "orbweave-files.xml"
_URLS_PER_SITEMAP = 20_000


class BuildFolderMiddleware:
    def __init__(self, max_size: int) -> None:
        self._max_size = max_size

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings.getint("DOWNLOAD_MAXSIZE"))

    async def process_request(self, request: Request) -> Response | None:
        folder: BuildFolder | None = request.meta["fetcher"].folder
        return await asyncio.to_thread(self._answer, folder, request) if folder else None

    def _answer(self, folder: BuildFolder, request: Request) -> Response:
        address, _, query = request.url.partition("?")
        if address == folder.base_url + FILE_LIST:
            return _response(request, "application/xml", _sitemap(folder.urls, address, query).encode())
        if file := folder.file_for(request.url):
            try:
                return self._read(file, request)
            except OSError as error:
                raise Refused(Failed(Reason.UNREACHABLE, f"its file can't be read: {error.strerror}")) from None
        if target := folder.redirect_for(request.url):
            return Response(request.url, 301, {"Location": target}, request=request)
        return Response(request.url, 404, request=request)

    def _read(self, file: Path, request: Request) -> Response:
        """Reads as much of a file as the download handler would."""
        content_type, size = content_type_of(file), file.stat().st_size
        kind, _ = guess(request.url, content_type)
        wanted = request.meta.get("first_bytes", SKIMMED_BYTES.get(kind) if request.meta.get("skim") else None)
        if wanted is None and size > self._max_size:
            if kind is not Kind.DOCUMENT:
                raise Refused(too_large(self._max_size))
            wanted = 0
        with file.open("rb") as opened:
            return _response(request, content_type, opened.read(wanted), size)


def _response(request: Request, content_type: str, body: bytes, size: int = 0) -> Response:
    headers = {"Content-Type": content_type, "Content-Length": str(size or len(body))}
    flags = ["partial"] if len(body) < size else None
    return responsetypes.from_mimetype(content_type)(request.url, 200, headers, body, flags, request)


def _sitemap(urls: list[str], address: str, query: str) -> str:
    """With no query, an index of the parts. With a number, the part that begins at that URL."""
    if query.isdecimal():
        part = urls[int(query) :][:_URLS_PER_SITEMAP]
        root, entries = "urlset", [f"<url><loc>{escape(url)}</loc></url>" for url in part]
    else:
        starts = range(0, len(urls), _URLS_PER_SITEMAP)
        root, entries = "sitemapindex", [f"<sitemap><loc>{escape(address)}?{start}</loc></sitemap>" for start in starts]
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(entries)}</{root}>'
    )
