"""A little website on loopback, declared inline by a test."""

import mimetypes
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """`body` is text, bytes, or an iterator of bytes that is sent with no length."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0


@dataclass
class Seen:
    """A request that the site received."""

    method: str
    path: str
    headers: object
    body: bytes
    at: float
    status: int | None = None


def redirect(to, status=301, **headers):
    return Reply("", status, {"Location": to, **headers})


def links(*paths):
    return "".join(f' <a href="{path}">link</a>' for path in paths)


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def many_pages(count):
    """A home page that links to /p0, /p1 and so on, each with the word `common` and a word of its own."""
    pages = {f"/p{n}": f"<title>Title{n}</title><p>common word{n}</p>" for n in range(count)}
    return {"/": "<h1>Home</h1>" + links(*pages), **pages}


class Website:
    """`pages` maps a path to text, bytes, a Reply or a function of the request; "*" answers every other path.

    A test may change `pages` between crawls.
    """

    def __init__(self, pages, host="127.0.0.1", port=0, tls=None):
        self.pages = dict(pages)
        self.requests = []
        self._host, self._tls = host, tls
        self.port = port
        self.start()
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}/"

    def start(self):
        self._server = _Server((self._host, self.port), _Handler)
        self._server.site = self
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.stopped = True
        self._server.shutdown()
        self._server.server_close()

    def at(self, path):
        return self.url + path.removeprefix("/")

    def fetched(self):
        """The paths that were asked for, in order, without robots.txt, sitemap.xml and the probe for a missing page."""
        unlinked = ("/robots.txt", "/sitemap.xml", "/orbweave-no-such-page")
        return [seen.path for seen in self.requests if not seen.path.endswith(unlinked)]

    def reply(self, seen):
        page = self.pages.get(seen.path, self.pages.get("*"))
        page = page(seen) if callable(page) else page
        if page is None:
            return Reply("Nothing here", 404)
        return page if isinstance(page, Reply) else Reply(page)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    stopped = False

    def handle_error(self, request, client_address):
        """A crawler that hangs up is part of many tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        if self.server.stopped:
            self.close_connection = True
            return
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        seen = Seen(self.command, self.path, self.headers, body, time.monotonic())
        self.server.site.requests.append(seen)
        reply = self.server.site.reply(seen)
        seen.status = reply.status
        time.sleep(reply.delay)
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        content_type = mimetypes.guess_type(self.path.partition("?")[0])[0] or "text/html"
        headers = {"Content-Type": content_type + ("; charset=utf-8" if isinstance(reply.body, str) else "")}
        if isinstance(content, bytes):
            headers["Content-Length"] = len(content)
        else:
            headers["Connection"] = "close"
        self.send_response(reply.status)
        for name, value in {**headers, **reply.headers}.items():
            for one in value if isinstance(value, list) else [value]:
                self.send_header(name, str(one))
        self.end_headers()
        with suppress(OSError):
            for chunk in [content] if isinstance(content, bytes) else content:
                self.wfile.write(chunk)

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass
