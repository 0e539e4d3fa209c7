"""Zstandard at its fastest level, which is in the standard library from Python 3.14."""

import sys
import threading

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

decompress = zstd.decompress
Damaged = zstd.ZstdError


class _Compressor(threading.local):
    """Setting one up costs as much as compressing a small page, so each thread keeps its own."""

    def __init__(self) -> None:
        self.own = zstd.ZstdCompressor(1)


_compressor = _Compressor()


def compress(data: bytes) -> bytes:
    return _compressor.own.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)
