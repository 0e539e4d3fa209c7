"""Zstandard at its fastest level, which is in the standard library from Python 3.14."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

decompress = zstd.decompress
Damaged = zstd.ZstdError


def compress(data: bytes) -> bytes:
    return zstd.compress(data, 1)
