"""How the store packs a blob: compressed, behind a header that holds a format version and a checksum.

The header is a skippable frame of Zstandard, so `zstd -d` still unpacks a blob. Release 0.1 wrote no header, and
its blobs count as version 0.
"""

import struct
import zlib
from typing import Any

from pydantic_core import from_json

from engine import compression, json_bytes
from engine.errors import DamagedBlob

# Raise it when stored values change their shape, and convert the older ones where they are read, by `version_of`.
# A new field that has a default needs no new version.
VERSION = 1

_SKIPPABLE_FRAME = struct.pack("<II", 0x184D2A50, 5)  # Zstandard's magic number, and the length of the rest
_HEADER = struct.Struct("<8sBI")  # the above, the version and a CRC-32


def pack(data: bytes) -> bytes:
    compressed = compression.compress(data)
    return _HEADER.pack(_SKIPPABLE_FRAME, VERSION, _checksum(VERSION, compressed)) + compressed


def unpack(blob: bytes) -> bytes:
    """The content of a blob. Raises DamagedBlob if it is damaged."""
    if version_of(blob):
        if not _matches_checksum(blob):
            raise DamagedBlob("its checksum is wrong")
        blob = blob[_HEADER.size :]
    try:
        return compression.decompress(blob)
    except compression.Damaged as error:
        raise DamagedBlob(str(error)) from None


def pack_json(value: Any) -> bytes:
    return pack(json_bytes.dump(value))


def unpack_json(blob: bytes) -> Any:
    """The JSON value in a blob. Raises DamagedBlob if it is damaged."""
    try:
        return from_json(unpack(blob), cache_strings="keys")
    except ValueError as error:
        raise DamagedBlob(str(error)) from None


def version_of(blob: bytes) -> int:
    return _HEADER.unpack_from(blob)[1] if len(blob) >= _HEADER.size and blob.startswith(_SKIPPABLE_FRAME) else 0


def is_intact(blob: bytes) -> bool:
    """Whether a blob matches its checksum. One of version 0 has none, and passes if it can be unpacked."""
    if version_of(blob):
        return _matches_checksum(blob)
    try:
        unpack(blob)
    except DamagedBlob:
        return False
    return True


def _matches_checksum(blob: bytes) -> bool:
    _, version, checksum = _HEADER.unpack_from(blob)
    return checksum == _checksum(version, blob[_HEADER.size :])


def _checksum(version: int, compressed: bytes) -> int:
    return zlib.crc32(compressed, version)
