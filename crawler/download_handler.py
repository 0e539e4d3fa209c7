"""The download handler, on libcurl: verified TLS, the address guard, and limits on a response's size and time.

libcurl accepts most of the malformed responses that browsers accept, and a relay mends the others. The HTTP parsers
of Python's clients accept far fewer.
"""

import asyncio
import os
import socket
import time
from collections import defaultdict
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

import pycurl
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.http.mending_relay import MendingRelay
from crawler.http.response_reader import ResponseReader
from crawler.request_errors import Refused
from engine.crawl.addresses import is_public
from engine.errors import printable
from engine.model import Excluded, Failed, Reason
from engine.urls import DEFAULT_PORTS, fingerprint, host_of, resolve

if TYPE_CHECKING:
    from crawler.http.certificates import Authorities

DNS_CACHE_SECONDS = 300
IDLE_CONNECTION_SECONDS = 4
MENDING_SECONDS = 60  # after a malformed response, so that a host's further pages are not asked for twice
_UNKNOWN_ISSUER = (20, 21)  # OpenSSL's results of verifying a chain that leads to no known certificate
# libcurl's errors for a bad header line (also in HTTP), status line or Transfer-Encoding, and for a line too long.
_MALFORMED = (pycurl.E_FTP_WEIRD_SERVER_REPLY, pycurl.E_UNSUPPORTED_PROTOCOL, pycurl.E_BAD_CONTENT_ENCODING, 100)
_LARGEST_CERTIFICATE = 2**16
_PROXY_AUTHORIZATION = b"Proxy-Authorization"


class UnknownIssuer(Exception):
    """The server's certificate was issued by no authority that is known."""


class GuardedDownloadHandler:
    """Downloads with libcurl, and refuses addresses that the crawler may not reach. It reads these keys of meta:

    named_host   the operator named the host, so it may have a private address
    first_bytes  read no more than this of the body
    skim         read only the beginning of media and error pages
    sitemap      the body may be as large as the sitemap protocol allows

    The body is decompressed. A response of which only the beginning was read has the flag "partial".
    """

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._ca_file: Path | None = crawler.spider.job.settings.ca_file  # type: ignore[union-attr]
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._transfers = asyncio.Semaphore(crawler.settings.getint("CONCURRENT_REQUESTS") or 1024)
        # Named and other hosts have a pool each, so that a connection to a private address is never reused for
        # a request that may not make one.
        self._pools: dict[bool, pycurl.AsyncCurlMulti] = defaultdict(pycurl.AsyncCurlMulti)
        self._addresses: dict[tuple[str, int], tuple[float, list[str], int]] = {}  # expiry, addresses and port
        self._issuers: dict[str, bytes] = {}  # by host, the intermediate certificates that its server does not send
        self._mending: dict[str, float] = {}  # by host, until when its responses go through a MendingRelay

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        """Download one request with libcurl.

        Raises Refused where there is no usable response.
        """
        async with self._transfers:
            try:
                try:
                    return await self._download(request)
                except UnknownIssuer:
                    await self._fetch_issuers(request)
                    return await self._download(request)
            except UnknownIssuer:
                raise Refused(Failed(Reason.CERTIFICATE, "its certificate is not trusted: unknown issuer")) from None
            except TimeoutError:
                detail = f"no answer within {request.meta['download_timeout']:g} seconds"
                raise Refused(Failed(Reason.TIMEOUT, detail)) from None

    async def close(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    async def _download(self, request: Request) -> Response:
        mending = bool(self._mending) and self._mending.get(host_of(request.url), 0) > time.monotonic()
        curl = await self._connection(request)
        try:
            return await (self._transfer_mended if mending else self._transfer)(request, curl)
        except pycurl.error as error:
            if curl.getinfo(pycurl.SSL_VERIFYRESULT) in _UNKNOWN_ISSUER:
                raise UnknownIssuer from None
            # The relay needs a tunnel, which most proxies allow only for HTTPS.
            can_relay = request.url.startswith("https:") or not request.meta.get("proxy")
            if error.args[0] in _MALFORMED and can_relay and not mending:
                self._mending[host_of(request.url)] = time.monotonic() + MENDING_SECONDS
                if request.method in ("GET", "HEAD"):
                    return await self._download(request)
            raise Refused(_failure(error, curl, request)) from None

    async def _transfer(self, request: Request, curl: pycurl.Curl) -> Response:
        _describe(curl, request)
        return await ResponseReader(request, self._max_size).read(self._pool(request), curl)

    async def _transfer_mended(self, request: Request, curl: pycurl.Curl) -> Response:
        async with MendingRelay(curl, request.url, request.meta["download_timeout"]) as relay:
            try:
                response = await self._transfer(request, relay.client)
            except pycurl.error as error:
                raise Refused(_failure(error, relay.client, request)) from None
        if relay.was_reset and not any(name in response.headers for name in ("content-length", "transfer-encoding")):
            raise Refused(Failed(Reason.UNREACHABLE, f"the connection broke after {len(response.body):,} bytes"))
        return response

    def _pool(self, request: Request) -> pycurl.AsyncCurlMulti:
        return self._pools[bool(request.meta.get("named_host"))]

    async def _connection(self, request: Request) -> pycurl.Curl:
        """A libcurl handle that can connect to the request's proxy, or else only to addresses that passed the guard."""
        curl, url, proxy = pycurl.Curl(), urlsplit(request.url), request.meta.get("proxy")
        curl.setopt(pycurl.URL, request.url.partition("#")[0].encode())
        curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
        curl.setopt(pycurl.MAXAGE_CONN, IDLE_CONNECTION_SECONDS)
        curl.setopt(pycurl.PROXY, proxy or "")  # Scrapy has already read the proxy variables
        if url.scheme == "https":
            if issuers := self._issuers.get(url.netloc):
                curl.setopt(pycurl.CAINFO_BLOB, issuers)
            curl.setopt(pycurl.CAINFO, self._authorities.path)
        host, named = url.hostname or "", request.meta.get("named_host")
        if proxy:
            curl.setopt(pycurl.NOPROXY, "")
            if credentials := request.headers.get(_PROXY_AUTHORIZATION):
                curl.setopt(pycurl.PROXYHEADER, [_header_line(_PROXY_AUTHORIZATION, credentials)])
            if named:
                return curl
        try:
            port = url.port or DEFAULT_PORTS[url.scheme]
            addresses, port = await self._resolve(host, port, request.meta["download_timeout"])
        except (socket.gaierror, UnicodeError):
            if proxy:
                return curl  # the proxy may be the only machine that can resolve this host name
            raise Refused(Failed(Reason.DEAD_NAME, f"the name {host} was not found")) from None
        allowed = addresses if named else list(filter(is_public, addresses))
        # A proxy chooses among the addresses by itself, so then all of them must be public.
        if not allowed or (proxy and allowed != addresses):
            private = next(address for address in addresses if address not in allowed)
            raise Refused(Excluded(Reason.PRIVATE_ADDRESS, f"{private} is a private address"))
        if not proxy:
            _pin(curl, allowed, port)
        return curl

    async def _resolve(self, host: str, port: int, seconds: float) -> tuple[list[str], int]:
        expiry, addresses, resolved_port = self._addresses.get((host, port), (0.0, [], port))
        if expiry <= time.monotonic():
            async with asyncio.timeout(seconds):
                # uvloop's own resolver takes only two names at a time, so a few dead ones would hold up all others.
                found = await asyncio.to_thread(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
            addresses, resolved_port = [str(address[0]) for *_, address in found], int(found[0][4][1])
            self._addresses[host, port] = time.monotonic() + DNS_CACHE_SECONDS, addresses, resolved_port
        return addresses, resolved_port

    @cached_property
    def _authorities(self) -> "Authorities":
        from crawler.http.certificates import Authorities

        return Authorities(self._ca_file)

    async def _fetch_issuers(self, request: Request) -> None:
        """Complete the certificate chain of a server that sends only a part of it, or raise Refused."""
        from crawler.http.certificates import last_of_chain, read_chain

        # This connection only reads the certificates. No request is sent over it.
        curl = await self._connection(request)
        for option, value in ((pycurl.SSL_VERIFYPEER, 0), (pycurl.OPT_CERTINFO, 1), (pycurl.CONNECT_ONLY, 1)):
            curl.setopt(option, value)
        try:
            async with asyncio.timeout(request.meta["download_timeout"]):
                await self._pool(request).add_handle(curl)
        except pycurl.error as error:
            raise Refused(_failure(error, curl, request)) from None
        if not (sent := read_chain(dict(fields)["Cert"] for fields in curl.getinfo(pycurl.INFO_CERTINFO))):
            raise UnknownIssuer
        host = urlsplit(request.url).hostname or ""
        if not (issuers := await self._authorities.complete_chain(host, sent, partial(self._certificate, request))):
            issuer = printable(last_of_chain(sent).issuer.rfc4514_string()[:200])
            cause = f"its issuer {issuer} is an intermediate that the server doesn't send, or a private CA"
            raise Refused(Failed(Reason.CERTIFICATE, f"its certificate is not trusted: {cause}"))
        self._issuers[host_of(request.url)] = issuers

    async def _certificate(self, request: Request, url: str) -> bytes:
        """The file at an issuer's URL, or nothing. The address guard applies, and no cookie or login is sent."""
        if not (resolved := resolve("", url)):
            return b""
        same_machine = urlsplit(resolved).hostname == urlsplit(request.url).hostname
        meta = {name: request.meta.get(name) for name in ("download_timeout", "proxy")}
        meta |= {"named_host": same_machine and request.meta.get("named_host"), "first_bytes": _LARGEST_CERTIFICATE}
        headers = {name: request.headers.getlist(name) for name in (b"User-Agent", _PROXY_AUTHORIZATION)}
        try:
            return (await self._download(Request(resolved, headers=headers, meta=meta))).body
        except (Refused, TimeoutError):
            return b""


def _pin(curl: pycurl.Curl, addresses: list[str], port: int) -> None:
    """Make libcurl connect to these addresses whatever the URL's host is, so that it never asks DNS again."""
    resolve_entry, connect_entry = _pinning_entries(tuple(addresses), port)
    curl.setopt(pycurl.RESOLVE, [resolve_entry])
    curl.setopt(pycurl.CONNECT_TO, [connect_entry])


@lru_cache(maxsize=1000)
def _pinning_entries(addresses: tuple[str, ...], port: int) -> tuple[str, str]:
    alias = f"a{fingerprint(repr(addresses)):x}.invalid"
    listed = ",".join(f"[{address}]" if ":" in address else address for address in addresses)
    return f"+{alias}:{port}:{listed}", f"::{alias}:{port}"


def _describe(curl: pycurl.Curl, request: Request) -> None:
    """Give libcurl the request's method, headers and body."""
    lines = [
        _header_line(name, b", ".join(values))
        for name, values in dict.items(request.headers)
        if values and name != _PROXY_AUTHORIZATION
    ]
    curl.setopt(pycurl.PATH_AS_IS, 1)
    if request.method == "HEAD":
        curl.setopt(pycurl.NOBODY, 1)
    elif request.method != "GET":
        curl.setopt(pycurl.POSTFIELDS, request.body)
        curl.setopt(pycurl.CUSTOMREQUEST, request.method)
        # A header with no value is one that libcurl must not add by itself.
        lines += [name + b":" for name in (b"Expect", b"Content-Type") if name not in request.headers]
    curl.setopt(pycurl.HTTPHEADER, lines)


def _header_line(name: bytes, value: bytes) -> bytes:
    line = name + b": " + value if value else name + b";"
    if b"\r" in line or b"\n" in line or b"\0" in line:
        raise Refused(Failed(Reason.UNREACHABLE, "a header of the request holds a line break"))
    return line


def _failure(error: pycurl.error, curl: pycurl.Curl, request: Request) -> Failed:
    code, message = error.args[0], printable(str(error.args[1])[:200])
    if code == pycurl.E_PEER_FAILED_VERIFICATION:
        return Failed(Reason.CERTIFICATE, f"its certificate is not trusted: {message.rpartition(': ')[2]}")
    if request.meta.get("proxy"):
        tunnel_status = curl.getinfo(pycurl.HTTP_CONNECTCODE)
        if tunnel_status >= 300 or code in (pycurl.E_COULDNT_CONNECT, pycurl.E_COULDNT_RESOLVE_PROXY):
            return Failed(Reason.UNREACHABLE, f"the proxy failed: {tunnel_status or 'no connection'}")
    if number := curl.getinfo(pycurl.OS_ERRNO):
        return Failed(Reason.UNREACHABLE, os.strerror(number).lower())
    return Failed(Reason.UNREACHABLE, f"the connection broke ({message})")
