"""Decompresses a response's body, and says whether the compressed stream reached its end."""

import zlib
from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

import brotli

from engine.compression import zstd


class Decoded(NamedTuple):
    body: bytes
    complete: bool


def decode(body: bytes, content_encoding: bytes, limit: int) -> Decoded:
    """Undo the encodings that a Content-Encoding header lists.

    Decoding stops soon after `limit` bytes, so a result that is longer than the limit is not the whole body.
    As in a browser, a name that is no encoding (such as `UTF-8` or `none`) is ignored.
    """
    complete = True
    for name in reversed(content_encoding.lower().split(b",")):
        if body and (decoder := _DECODERS.get(name.strip())):
            try:
                body, ended = decoder(body, limit + 1)
            except (zlib.error, brotli.error, zstd.ZstdError):
                return Decoded(b"", False)
            complete = complete and ended
            if len(body) > limit:
                break
    return Decoded(body, complete)


def _gunzip(data: bytes, limit: int) -> Decoded:
    """Decompress gzip. As in a browser, the checksum may be missing, and any bytes after it are ignored."""
    stream = zlib.decompressobj(-15)
    return Decoded(stream.decompress(_after_gzip_header(data), limit), stream.eof)


def _after_gzip_header(data: bytes) -> bytes:
    """Skips the header of RFC 1952, whose flags announce an extra field, a name, a comment and a checksum."""
    if len(data) < 10 or not data.startswith(b"\x1f\x8b"):
        raise zlib.error("no gzip header")
    flags, data = data[3], data[10:]
    if flags & 4:
        data = data[2 + int.from_bytes(data[:2], "little") :]
    for text_flag in (8, 16):
        if flags & text_flag:
            data = data.partition(b"\0")[2]
    return data[2:] if flags & 2 else data


def _inflate(data: bytes, limit: int) -> Decoded:
    """Decompress `deflate`.

    Servers send `deflate` both with and without its zlib header.
    """
    has_header = data[0] & 0x0F == zlib.DEFLATED and int.from_bytes(data[:2]) % 31 == 0
    stream = zlib.decompressobj(15 if has_header else -15)
    return Decoded(stream.decompress(data, limit), stream.eof)


def _unbrotli(data: bytes, limit: int) -> Decoded:
    stream = brotli.Decompressor()
    return Decoded(stream.process(data, output_buffer_limit=limit), stream.is_finished())


def _unzstd(data: bytes, limit: int) -> Decoded:
    """Decompress Zstandard. The body may have several frames."""
    body = bytearray()
    try:
        with zstd.open(BytesIO(data)) as stream:
            while len(body) < limit and (chunk := stream.read1(2**16)):
                body += chunk
    except EOFError:
        return Decoded(bytes(body), False)
    return Decoded(bytes(body), True)


_DECODERS: dict[bytes, Callable[[bytes, int], Decoded]] = {
    b"gzip": _gunzip,
    b"x-gzip": _gunzip,
    b"deflate": _inflate,
    b"br": _unbrotli,
    b"zstd": _unzstd,
}
