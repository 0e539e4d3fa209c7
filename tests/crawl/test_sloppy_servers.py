"""Malformed responses that Chromium shows are indexed, and those that are cut short are failed visits."""

import gzip
import select
import socket
import socketserver
import threading
import zlib
from contextlib import contextmanager

import brotli
import pytest

from crawler.http.response_head import NotHttp, mend
from engine.compression import zstd
from tests.support.certificates import private_ca, without_intermediate
from tests.support.installation import Installation
from tests.support.website import Reply, links

CHUNKED, GZIP = "Transfer-Encoding: chunked", "Content-Encoding: gzip"


def reply(body, *headers, length=True, status="HTTP/1.1 200 OK", line_end="\r\n"):
    head = [status, "Content-Type: text/html", *headers, *[f"Content-Length: {len(body)}"] * length, "", ""]
    return line_end.join(head).encode() + body


def chunk(body):
    return b"%x\r\n%s\r\n" % (len(body), body)


SHOWN = {
    "doubled": lambda page: reply(page, f"Content-Length: {len(page)}"),
    "listed": lambda page: reply(page, f"Content-Length: {len(page)}, {len(page)}", length=False),
    "overlong": lambda page: reply(page, "Content-Length: 99999", length=False),
    "surplus": lambda page: reply(page) + b"\n\njunk",
    "spaced": lambda page: reply(page, "X Powered By: hand", "Server : old", "Größe: 1"),
    "crowded": lambda page: reply(page, *(f"X-{n}: {n}" for n in range(200))),
    "folded": lambda page: reply(page, "X-Note: one", " two"),
    "unix": lambda page: reply(page, status="http/1.1 200", line_end="\n"),
    "hinted": lambda page: b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + reply(page),
    "both": lambda page: reply(chunk(page) + b"0\r\n\r\n", CHUNKED),
    "unfinished": lambda page: reply(chunk(page), CHUNKED, length=False),
    "misstated": lambda page: reply(gzip.compress(page), GZIP, f"Content-Length: {len(page)}", length=False),
    "commented": lambda page: reply(gzip.compress(page) + b"<!-- cached -->", GZIP),
    "unchecked": lambda page: reply(gzip.compress(page)[:-8], GZIP),
    "twice": lambda page: reply(gzip.compress(gzip.compress(page)), "Content-Encoding: gzip, gzip"),
    "mislabelled": lambda page: reply(page, "Content-Encoding: UTF-8"),
    "deflated": lambda page: reply(zlib.compress(page), "Content-Encoding: deflate"),
    "raw": lambda page: reply(zlib.compress(page, wbits=-15), "Content-Encoding: deflate"),
    "brotli": lambda page: reply(brotli.compress(page), "Content-Encoding: br"),
    "framed": lambda page: reply(zstd.compress(page[:50]) + zstd.compress(page[50:]), "Content-Encoding: zstd"),
}
MENDED = {
    "nonsense": lambda page: reply(page, "Content-Length: unknown", length=False),
    "colonless": lambda page: reply(gzip.compress(page), "X-Powered-By PHP", GZIP),
    "blank": lambda page: b"\r\n" + reply(chunk(page) + b"0\r\n\r\n", CHUNKED, length=False),
    "marked": lambda page: b"\xef\xbb\xbf" + reply(page),
    "versioned": lambda page: reply(page, status="HTTP/1.2 200 OK"),
    "codeless": lambda page: reply(page, status="HTTP/1.1 OK"),
    "returned": lambda page: reply(page, "X-One: 1\rX-Two: 2"),
    "binary": lambda page: reply(page, "Transfer-Encoding: binary"),
    "wordy": lambda page: reply(page, "X-Debug: " + "x" * 150_000),
}
CUT = {
    "cutgzip": lambda page: reply(gzip.compress(page)[:-30], GZIP),
    "cutdeflate": lambda page: reply(zlib.compress(page)[:-30], "Content-Encoding: deflate"),
    "cutbrotli": lambda page: reply(brotli.compress(page)[:-20], "Content-Encoding: br"),
    "cutzstd": lambda page: reply(zstd.compress(page)[:-20], "Content-Encoding: zstd"),
    "cutchunks": lambda page: reply(chunk(page[:-50]), CHUNKED, length=False),
    "cutlength": lambda page: reply(page)[:-50],
}
MAKERS = SHOWN | MENDED | CUT | {"picky": reply}


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        name = self.rfile.readline().split()[1].decode()[1:]
        headers = b"".join(iter(self.rfile.readline, b"\r\n")).lower()
        page = f"<html><p>{' '.join(map(str, range(200)))} word{name}</p></html>".encode()
        if name == "picky" and b"accept-language:" not in headers:
            self.wfile.write(reply(b"", status="HTTP/1.1 500 Error"))
        elif name in MAKERS:
            self.wfile.write(MAKERS[name](page))
        else:
            index = links(*self.server.names).encode()
            self.wfile.write(reply(index, status="HTTP/1.1 " + ("404 No" if name else "200 OK")))


@contextmanager
def serving(names, tls=None):
    """A site whose start page links to the pages of these names."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        server.names, server.request_queue_size = names, 128
        server.server_bind()
        server.server_activate()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http{'s' * bool(tls)}://127.0.0.1:{server.server_address[1]}/"
        server.shutdown()


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    orbweave = Installation(tmp_path_factory.mktemp("home"))
    with serving([*SHOWN, *CUT, "picky"]) as url:
        orbweave.crawl(url)
    return url, orbweave


def test_what_chromium_shows_is_indexed(crawled):
    _, orbweave = crawled
    assert [name for name in [*SHOWN, "picky"] if orbweave.paths(f"word{name}") != [f"/{name}"]] == []


def test_a_body_that_is_cut_short_is_a_failed_visit(crawled):
    url, orbweave = crawled
    assert {name: orbweave.why(url + name).reason for name in CUT} == dict.fromkeys(CUT, "unreachable")


def test_a_head_that_libcurl_refuses_is_mended_also_over_tls(orbweave, tmp_path):
    ca_file, tls = private_ca(tmp_path)
    orbweave.variables["ORBWEAVE_CA_FILE"] = str(ca_file)
    with serving([*MENDED, *SHOWN, *CUT], tls) as url:
        orbweave.crawl(url)
    assert {name for name in MAKERS if orbweave.paths(f"word{name}") == [f"/{name}"]} == {*MENDED, *SHOWN}


def test_interim_heads_are_skipped_and_count_towards_the_limit_of_a_head():
    interim = b"HTTP/1.1 103 Early Hints\r\nLink: </" + b"x" * 50_000 + b">\r\n\r\n"
    assert mend(interim * 2 + b"HTT") is None
    assert mend(interim * 2 + b"HTTP/1.1 404\r\nno colon\r\n\r\nGone") == b"HTTP/1.1 404\r\n\r\nGone"
    with pytest.raises(NotHttp):
        mend(interim * 6)


def test_a_site_is_asked_for_its_languages(website, orbweave):
    site = website({"/": '<html lang="de">Willkommen'})
    orbweave.crawl(site, languages="de,zh-Hans")
    assert {seen.headers["Accept-Language"] for seen in site.requests} == {"de,zh-CN;q=0.9"}


@pytest.mark.parametrize("signer", ["ca", None])
def test_an_omitted_intermediate_is_fetched_and_trusted_only_under_a_ca(website, orbweave, tmp_path, signer):
    orbweave.variables["ORBWEAVE_CA_FILE"] = str(private_ca(tmp_path)[0])
    authority = website({})
    intermediate, tls = without_intermediate(tmp_path, authority.at("/issuer.der"), signer)
    authority.pages["/issuer.der"] = Reply(intermediate)
    site = website({"/": "welcome"}, tls=tls)
    orbweave.crawl(site, ok=bool(signer))
    if signer:
        assert orbweave.paths("welcome") == ["/"]
    else:
        assert site.requests == []
        assert "its issuer CN=intermediate is an intermediate that" in orbweave.why(site.url).message


def test_https_goes_through_a_proxy_and_may_end_without_closing_tls(website, orbweave, tmp_path):
    ca_file, tls = private_ca(tmp_path)
    site, tunnels = website({"/": lambda _: Reply(iter([b"welcome"]))}, tls=tls), []

    class Tunnel(socketserver.StreamRequestHandler):
        def handle(self):
            tunnels.append(b"".join(iter(self.rfile.readline, b"\r\n")))
            with socket.create_connection(("127.0.0.1", site.port)) as upstream:
                self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                other = {self.connection: upstream, upstream: self.connection}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(2**16):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        address = f"http://ann:secret@127.0.0.1:{proxy.server_address[1]}"
        orbweave.variables |= {"ORBWEAVE_CA_FILE": str(ca_file), "https_proxy": address}
        orbweave.crawl(site)
        proxy.shutdown()
    assert orbweave.paths("welcome") == ["/"]
    assert {b"Proxy-Authorization: Basic" in head for head in tunnels} == {True}
    assert {seen.headers["Proxy-Authorization"] for seen in site.requests} == {None}
