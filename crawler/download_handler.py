"""The download handler: verified TLS, the address guard, and limits on the size and time of a response."""

import asyncio
import os
import socket
import ssl
import time
from functools import cached_property
from typing import Any, Self

import aiohttp
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from yarl import URL

from crawler.request_errors import Refused
from engine.crawl.addresses import is_public
from engine.document import Kind
from engine.extract.extraction import guess
from engine.model import Excluded, Failed, Reason

SLOWEST_BYTES_PER_SECOND = 50_000
# How much of a file tells all that is indexed of it.
_SKIMMED = {Kind.IMAGE: 2 * 2**20, Kind.AUDIO: 2**18, Kind.VIDEO: 2**18, Kind.OTHER: 0}
_ERROR_PAGE_BYTES = 2**16
_PRIVATE = "is a private address"


class GuardedDownloadHandler:
    """Reads these keys of a request's meta:

    named_host   the operator named the host, so it may have a private address
    first_bytes  read no more than this of the body
    skim         read only the beginning of media and error pages

    A response that was cut short has the flag "partial".
    """

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._ca_file = crawler.spider.job.settings.ca_file  # type: ignore[union-attr]
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._transfers = asyncio.Semaphore(crawler.settings.getint("CONCURRENT_REQUESTS") or 1024)
        # Two pools, so that a connection that one site may make is never reused for a site that may not.
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        async with self._transfers:
            try:
                return await self._download(request)
            except (aiohttp.ClientError, OSError, ValueError) as error:
                raise Refused(_outcome(error, request)) from None

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _download(self, request: Request) -> Response:
        url, proxy = URL(request.url.partition("#")[0], encoded=True), request.meta.get("proxy")
        named = bool(request.meta.get("named_host"))
        if proxy and not named:
            await _check_before_proxy(url.raw_host or "")
        headers = {
            name.decode(): b", ".join(values).decode(errors="replace") for name, values in request.headers.items()
        }
        options: dict[str, Any] = {"data": request.body or None, "allow_redirects": False, "proxy": proxy}
        if url.scheme == "https":
            options["ssl"] = self._tls
            if credentials := headers.pop("Proxy-Authorization", None):
                options["proxy_headers"] = {"Proxy-Authorization": credentials}
        started = time.monotonic()
        async with asyncio.timeout(request.meta["download_timeout"]):
            answer = await self._session(named or bool(proxy)).request(request.method, url, headers=headers, **options)
        request.meta["download_latency"] = time.monotonic() - started
        async with answer:
            body, partial = await self._read(request, answer)
        received: dict[bytes, list[bytes]] = {}
        for name, value in answer.raw_headers:
            received.setdefault(name.lower(), []).append(value)
        return Response(request.url, answer.status, received, body, ["partial"] if partial else None)

    async def _read(self, request: Request, answer: aiohttp.ClientResponse) -> tuple[bytes, bool]:
        kind, _ = guess(request.url, answer.headers.get("Content-Type"))
        wanted = request.meta.get("first_bytes")
        if wanted is None and request.meta.get("skim"):
            wanted = _SKIMMED.get(kind) if answer.status < 300 else _ERROR_PAGE_BYTES
        length = answer.content_length
        if wanted is None and length and length > self._max_size:
            return self._too_large(kind)
        patience, started, chunks, size = request.meta["download_timeout"], time.monotonic(), [], 0
        try:
            async with asyncio.timeout(patience) as timeout:
                while wanted != 0 and (chunk := await answer.content.readany()):
                    chunks.append(chunk)
                    size += len(chunk)
                    if wanted is not None and size > wanted:
                        return b"".join(chunks)[:wanted], True
                    if size > self._max_size:
                        return self._too_large(kind)
                    if length and size < length:
                        # A file of known size may take as long as it needs, while it keeps coming.
                        left = started + patience + size / SLOWEST_BYTES_PER_SECOND - time.monotonic()
                        timeout.reschedule(asyncio.get_running_loop().time() + min(left, patience))
        except TimeoutError:
            detail = f"only {size:,} bytes came in {time.monotonic() - started:.0f} seconds, with no end"
            raise Refused(Failed(Reason.TOO_SLOW, detail)) from None
        return b"".join(chunks), wanted == 0

    def _too_large(self, kind: Kind) -> tuple[bytes, bool]:
        if kind is Kind.DOCUMENT:
            return b"", True  # it is still found by its name
        raise Refused(too_large(self._max_size))

    def _session(self, trusted: bool) -> aiohttp.ClientSession:
        if trusted not in self._sessions:
            self._sessions[trusted] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0, ttl_dns_cache=300, keepalive_timeout=4, socket_factory=None if trusted else public_socket
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                auto_decompress=False,
                skip_auto_headers=("Accept-Encoding", "Content-Type"),
                max_field_size=2**16,
            )
        return self._sessions[trusted]

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        if self._ca_file:
            context.load_verify_locations(self._ca_file)
        return context


def too_large(limit: int) -> Excluded:
    return Excluded(Reason.TOO_LARGE, f"more than {limit:,} bytes")


def public_socket(address_info: tuple[Any, ...]) -> socket.socket:
    """Judge the very address that is about to be connected to, which no trick of DNS can change."""
    family, kind, protocol, _, address = address_info
    _check_address(address[0])
    return socket.socket(family, kind, protocol)


def _check_address(address: str) -> None:
    if not is_public(address):
        raise PermissionError(f"{address} {_PRIVATE}")


async def _check_before_proxy(host: str) -> None:
    """The proxy makes the connection, so this is all that can be known. A name that only it resolves passes."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None)
    except socket.gaierror:
        return
    for *_, address in found:
        _check_address(str(address[0]))


def _outcome(error: Exception, request: Request) -> Excluded | Failed:
    cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) and hasattr(error, "_os_error") else error
    if _PRIVATE in str(cause):
        return Excluded(Reason.PRIVATE_ADDRESS, str(cause))
    if isinstance(error, TimeoutError):
        return Failed(Reason.TIMEOUT, f"no answer within {request.meta['download_timeout']:g} seconds")
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        problem = getattr(error.certificate_error, "verify_message", "")
        return Failed(Reason.CERTIFICATE, f"its certificate is not trusted: {problem}")
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return Failed(Reason.UNREACHABLE, f"the proxy failed: {getattr(error, 'status', 'no connection')}")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return Failed(Reason.DEAD_NAME, f"the name {error.host} was not found")
    if isinstance(cause, OSError) and cause.errno and not isinstance(cause, ssl.SSLError):
        return Failed(Reason.UNREACHABLE, os.strerror(cause.errno).lower())
    # The text of other errors can quote a request's headers.
    words = cause.reason if isinstance(cause, ssl.SSLError) else type(error).__name__
    return Failed(Reason.UNREACHABLE, f"the connection broke ({words})")
