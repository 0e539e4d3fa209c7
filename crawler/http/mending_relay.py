"""Stands between libcurl and a server whose responses it refuses, and mends their status line and headers.

libcurl has no option to accept those. One handle therefore only connects, with the usual address guard, proxy and TLS.
A second handle speaks plain HTTP to the relay over a socket pair, and reads the body as it does any other.
"""

import asyncio
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Self

import pycurl

from crawler.http.response_head import NotHttp, mend

_CHUNK = 2**16
# Not the default pool, where a host that has stopped answering would hold up the look-ups of all names.
_CONNECTING = ThreadPoolExecutor(32, "relay")


class MendingRelay:
    """Relays one request. `server` is the handle that would have made it, and `client` is the one to make it with."""

    def __init__(self, server: pycurl.Curl, url: str, seconds: float) -> None:
        self._server, self._url, self._seconds = server, url, seconds
        self.client = pycurl.Curl()
        self.was_reset = False

    async def __aenter__(self) -> Self:
        self._server.setopt(pycurl.CONNECT_ONLY, 1)
        self._server.setopt(pycurl.HTTPPROXYTUNNEL, 1)
        self._server.setopt(pycurl.NOSIGNAL, 1)
        self._server.setopt(pycurl.CONNECTTIMEOUT_MS, int(self._seconds * 1000))
        # A pool would close the connection as soon as it is made.
        await asyncio.get_running_loop().run_in_executor(_CONNECTING, self._server.perform)
        self._socket = self._server.getinfo(pycurl.ACTIVESOCKET)
        ours, self._theirs = socket.socketpair()
        self._aim_client()
        self._reader, self._writer = await asyncio.open_connection(sock=ours)
        self._tasks = [asyncio.create_task(self._pass_request()), asyncio.create_task(self._pass_response())]
        return self

    async def __aexit__(self, *_error: object) -> None:
        for task in self._tasks:
            task.cancel()
        self._writer.transport.abort()
        self._theirs.close()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._server.close()

    def _aim_client(self) -> None:
        """The client is handed a socket that is connected already, so it looks up no name and connects nowhere."""
        self.client.setopt(pycurl.URL, f"http:{self._url.partition('#')[0].partition(':')[2]}".encode())
        self.client.setopt(pycurl.PROXY, "")
        self.client.setopt(pycurl.CONNECT_TO, ["::127.0.0.1:"])
        self.client.setopt(pycurl.OPENSOCKETFUNCTION, lambda *_: self._theirs)
        self.client.setopt(pycurl.SOCKOPTFUNCTION, lambda *_: pycurl.SOCKOPT_ALREADY_CONNECTED)
        self.client.setopt(pycurl.FRESH_CONNECT, 1)
        self.client.setopt(pycurl.FORBID_REUSE, 1)

    async def _pass_request(self) -> None:
        loop = asyncio.get_running_loop()
        while data := await self._reader.read(_CHUNK):
            while data:
                await self._ready(loop.add_writer, loop.remove_writer)
                with suppress(BlockingIOError):
                    data = data[self._server.send(data) :]

    async def _pass_response(self) -> None:
        try:
            self._writer.write(await self._beginning())
            while data := await self._receive():
                self._writer.write(data)
                await self._writer.drain()
        finally:
            self._writer.write_eof()

    async def _beginning(self) -> bytes:
        """The response up to the end of its head, at least. What can't be mended is left for libcurl to refuse."""
        received = b""
        with suppress(NotHttp):
            while data := await self._receive():
                if mended := mend(received := received + data):
                    return mended
        return received

    async def _receive(self) -> bytes:
        loop = asyncio.get_running_loop()
        while True:
            try:
                return self._server.recv(_CHUNK)
            except BlockingIOError:
                await self._ready(loop.add_reader, loop.remove_reader)
            except pycurl.error:
                self.was_reset = bool(self._server.getinfo(pycurl.OS_ERRNO))  # or it closed without ending TLS
                return b""

    async def _ready(self, watch: Callable[..., object], stop_watching: Callable[[int], object]) -> None:
        ready = asyncio.Event()
        watch(self._socket, ready.set)
        try:
            await ready.wait()
        finally:
            stop_watching(self._socket)
