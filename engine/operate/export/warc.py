"""WARC: each page as the HTTP response that gave it."""

import io
from http.client import responses
from typing import BinaryIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from engine import __version__
from engine.model import Reason
from engine.operate.export.selection import ExportSelection
from engine.store.crawl.snapshots import Snapshot
from engine.timestamps import iso

# Bodies are stored whole and decoded, which makes these untrue. A cookie may be a session that is still open.
_DROPPED = frozenset(
    {"content-encoding", "transfer-encoding", "content-length", "content-range", "content-md5", "digest"}
    | {"content-digest", "repr-digest", "set-cookie", "set-cookie2"}
)


def write_warc(selection: ExportSelection, output: BinaryIO, *, compress: bool) -> int:
    writer = WARCWriter(output, gzip=compress, warc_version="1.1")
    about = {"software": f"Orbweave {__version__}", "format": "WARC File Format 1.1"}
    writer.write_record(writer.create_warcinfo_record("", about))
    count = 0
    for _, page in selection.pages():
        if snapshot := selection.copy_of(page):
            _write_page(writer, page.url, snapshot)
            count += 1
    # Without these, links that lead through them would end nowhere in a replay.
    for page, target in selection.aliases():
        if page.reason == Reason.DUPLICATE and (snapshot := selection.copy_of(page)):
            _write_page(writer, page.url, snapshot)
        elif page.status and 300 <= page.status < 400:
            _write(writer, page.url, page.visited_at, page.status, [("location", target)], b"")
    return count


def _write_page(writer: WARCWriter, url: str, snapshot: Snapshot) -> None:
    kept = ((name, values) for name, values in snapshot.headers.items() if name not in _DROPPED)
    headers = [(name, value) for name, values in kept for value in values.splitlines()]
    _write(writer, url, snapshot.taken_at, 200, headers, snapshot.body)


def _write(
    writer: WARCWriter, url: str, at: float | None, status: int, headers: list[tuple[str, str]], body: bytes
) -> None:
    head = StatusAndHeaders(
        f"{status} {responses.get(status, '')}", [*headers, ("content-length", str(len(body)))], protocol="HTTP/1.1"
    )
    writer.write_record(
        writer.create_warc_record(
            url, "response", io.BytesIO(body), len(body), warc_headers_dict={"WARC-Date": iso(at)}, http_headers=head
        )
    )
