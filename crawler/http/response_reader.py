"""Collects one response from libcurl's callbacks, within the limits on its size and time."""

import asyncio
import re
import time

import pycurl
from scrapy import Request
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from crawler.http.content_encoding import decode
from crawler.request_errors import Refused
from engine.document import Kind
from engine.extract.extraction import guess
from engine.extract.sitemaps_and_feeds import MAX_UNPACKED_BYTES
from engine.model import Excluded, Failed, Reason

SLOWEST_BYTES_PER_SECOND = 50_000
# The bytes to read of each kind of file whose beginning holds all that is indexed.
SKIMMED_BYTES = {Kind.IMAGE: 2 * 2**20, Kind.AUDIO: 2**18, Kind.VIDEO: 2**18, Kind.OTHER: 0}
_ERROR_PAGE_BYTES = 2**18
_TIMER_SLACK = 0.01  # of the timeout; moving the timer by less, for each chunk of a fast response, is wasted work
_STATUS_LINE = re.compile(rb"HTTP/\S+\s+(\d{3})", re.IGNORECASE)
_LABELS = (b"Content-Type", b"Content-Disposition")
_STOP = -1  # what a callback returns to end the transfer


def too_large(limit: int) -> Excluded:
    return Excluded(Reason.TOO_LARGE, f"more than {limit:,} bytes")


class ResponseReader:
    def __init__(self, request: Request, max_size: int) -> None:
        self._request, self._patience = request, request.meta["download_timeout"]
        self._max_size = max(max_size, MAX_UNPACKED_BYTES) if request.meta.get("sitemap") else max_size
        self._timeout = asyncio.timeout(self._patience)
        self._started = time.monotonic()
        self._connected = False
        self._headers_ended: float | None = None
        self._status = 0
        self._headers: dict[bytes, list[bytes]] = {}  # as Scrapy keeps them
        self._kind = Kind.PAGE
        self._length: int | None = None  # as Content-Length gives it
        self._wanted: int | None = request.meta.get("first_bytes")  # None for the whole body
        self._chunks: list[bytes] = []
        self._size = 0

    async def read(self, pool: pycurl.AsyncCurlMulti, curl: pycurl.Curl) -> Response:
        """Run the transfer, and return its response.

        Raises pycurl.error or TimeoutError if no headers arrived, and Refused if the body is unusable.
        """
        curl.setopt(pycurl.PREREQFUNCTION, self._on_connected)
        curl.setopt(pycurl.HEADERFUNCTION, self._on_header)
        curl.setopt(pycurl.WRITEFUNCTION, self._on_data)
        try:
            async with self._timeout:
                await pool.add_handle(curl)
        except (pycurl.error, TimeoutError) as error:
            if self._headers_ended is None:
                raise
            seconds = time.monotonic() - self._headers_ended
            os_error = 0 if isinstance(error, TimeoutError) else curl.getinfo(pycurl.OS_ERRNO)
            return self._response(self._interruption(error, os_error, seconds))
        if self._headers_ended is None:
            raise Refused(Failed(Reason.UNREACHABLE, "the connection closed within the headers"))
        return self._response(None)

    def _on_connected(self, *_addresses: object) -> int:
        self._connected = True
        return pycurl.PREREQFUNC_OK

    def _on_header(self, line: bytes) -> int | None:
        if not self._connected or self._headers_ended is not None:
            return None  # a proxy's answer to CONNECT, or a trailer
        if status := _STATUS_LINE.match(line):
            self._status, self._headers = int(status[1]), {}
        elif line.strip():
            name, _, value = line.partition(b":")
            self._headers.setdefault(name.strip().title(), []).append(value.strip())
        elif self._status >= 200:
            self._begin_body()
            if self._length and (self._wanted == 0 or (self._wanted is None and self._length > self._max_size)):
                return _STOP
        return None

    def _begin_body(self) -> None:
        self._headers_ended = time.monotonic()
        self._request.meta["download_latency"] = self._headers_ended - self._started
        self._kind, _ = guess(self._request.url, self._header(b"Content-Type").decode("latin-1") or None)
        length = self._header(b"Content-Length")
        has_body = self._status not in (204, 304) and self._request.method != "HEAD"
        self._length = int(length) if has_body and length.isdigit() and len(length) < 19 else None
        if self._wanted is None and self._request.meta.get("skim"):
            self._wanted = SKIMMED_BYTES.get(self._kind) if self._status < 300 else _ERROR_PAGE_BYTES
        self._allow(self._patience)

    def _on_data(self, chunk: bytes) -> int | None:
        self._chunks.append(chunk)
        self._size += len(chunk)
        if self._size > self._limit:
            return _STOP
        if self._length and self._size < self._length and self._headers_ended:
            # Some servers give a gzip body's length before compression, which is also the last field of that body.
            if int.from_bytes(chunk[-4:], "little") == self._length and self._chunks[0].startswith(b"\x1f\x8b"):
                return _STOP if self._header(b"Content-Encoding") else None
            # A file of known size may take as long as it needs, while it keeps coming.
            earned = self._size / SLOWEST_BYTES_PER_SECOND - (time.monotonic() - self._headers_ended)
            self._allow(self._patience + min(earned, 0))
        return None

    def _allow(self, seconds: float) -> None:
        deadline = asyncio.get_running_loop().time() + seconds
        if not self._timeout.expired() and abs(deadline - (self._timeout.when() or 0)) > _TIMER_SLACK * self._patience:
            self._timeout.reschedule(deadline)

    def _header(self, name: bytes) -> bytes:
        return self._headers.get(name, [b""])[-1]

    @property
    def _limit(self) -> int:
        return self._max_size if self._wanted is None else min(self._wanted, self._max_size)

    def _interruption(self, error: Exception, os_error: int, seconds: float) -> Failed | None:
        """What ended the body early, or None where it came whole or this reader stopped it."""
        if isinstance(error, TimeoutError):
            return Failed(Reason.TOO_SLOW, f"only {self._size:,} bytes came in {seconds:.0f} seconds, with no end")
        if error.args[0] == pycurl.E_WRITE_ERROR:
            return None
        ends_with_connection = self._length is None and b"Transfer-Encoding" not in self._headers
        if ends_with_connection and error.args[0] == pycurl.E_RECV_ERROR and not os_error:
            return None  # many servers close the connection without ending TLS first
        return Failed(Reason.UNREACHABLE, f"the connection broke after {self._size:,} bytes")

    def _response(self, interruption: Failed | None) -> Response:
        received, encodings = b"".join(self._chunks), b",".join(self._headers.pop(b"Content-Encoding", []))
        self._chunks.clear()
        body, complete = decode(received, encodings, self._limit)
        partial = self._wanted == 0 or max(len(body), self._size, self._unread_length()) > self._limit
        if partial and self._wanted is None:
            if self._kind is not Kind.DOCUMENT:
                raise Refused(too_large(self._max_size))
            body = b""  # the file is still found by its name
        # The body of a redirect or an error is not stored, so damage to it does no harm.
        if not partial and self._status < 300:
            compressed_and_whole = complete and body is not received
            if interruption and not compressed_and_whole and not _ends_as_html(body):
                raise Refused(interruption)
            if not complete and not (interruption and _ends_as_html(body)):
                raise Refused(Failed(Reason.UNREACHABLE, "its compressed body is cut short or damaged"))
        url, body = self._request.url, body[: self._limit]
        labels = {name: self._header(name) for name in _LABELS if name in self._headers}
        response_class = responsetypes.from_args(headers=labels, url=url, body=body[:5000])
        response = response_class(url, self._status, None, body, ["partial"] if partial else None, self._request)
        dict.update(response.headers, self._headers)  # Scrapy would take longer to check them than it took to read them
        return response

    def _unread_length(self) -> int:
        """The length of a body that was refused for its Content-Length alone."""
        return (self._length or 0) if self._wanted is None else 0


def _ends_as_html(body: bytes) -> bool:
    """Whether a page came whole, though its server gave too great a length or sent no last chunk."""
    return b"</html>" in body[-1024:].lower()
