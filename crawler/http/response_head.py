"""Rewrites a malformed status line and headers into what a browser makes of them."""

import re

# Some servers put a blank line or a byte order mark first, or get the version or the status code wrong.
_STATUS_LINE = re.compile(rb"\W{0,8}HTTP\S*[ \t]*(\d{3})?", re.IGNORECASE)
_END = re.compile(rb"\n\r?\n")
_CONTINUATION = re.compile(rb"\r?\n[ \t]+")
_LONGEST_HEAD = 2**18  # as in Chromium; interim heads count towards it
_LONGEST_LINE = 100_000  # libcurl refuses more


class NotHttp(Exception):
    """The bytes are nothing that a browser would take for the beginning of a response."""


def mend(received: bytes) -> bytes | None:
    """The beginning of a response with its head in order. None if more of the head has yet to come."""
    start = 0
    while (status := _STATUS_LINE.match(received, start)) and (end := _END.search(received, status.end())):
        code, start = status[1] or b"200", end.end()
        if not code.startswith(b"1"):  # after such a head, the real response follows
            fields = received[status.end() : end.start()].partition(b"\n")[2]
            return b"\r\n".join([b"HTTP/1.1 " + code, *_header_lines(fields), b"", received[start:]])
    if len(received) > _LONGEST_HEAD or (not status and len(received) - start > len(b"HTTP") + 8):
        raise NotHttp
    return None


def _header_lines(fields: bytes) -> list[bytes]:
    """The lines that are headers, with at most one that says where the body ends."""
    lengths: set[bytes] = set()
    lines, chunked = [], False
    for line in _CONTINUATION.sub(b" ", fields).splitlines():
        name, colon, value = (part.strip() for part in line.partition(b":"))
        if name.lower() == b"content-length":
            lengths.update(map(bytes.strip, value.split(b",")))
        elif name.lower() == b"transfer-encoding":
            chunked |= b"chunked" in value.lower()
        elif name and colon and len(line) < _LONGEST_LINE and b"\0" not in line:
            lines.append(name + b": " + value)
    if chunked:
        lines.append(b"Transfer-Encoding: chunked")
    elif len(lengths) == 1 and re.fullmatch(rb"\d{1,18}", length := lengths.pop()):
        lines.append(b"Content-Length: " + length)
    return lines
