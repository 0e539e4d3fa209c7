"""Blobs carry a version and a checksum, and those of release 0.1 are still read."""

import pytest

from engine import compression
from engine.document import Document
from engine.errors import DamagedBlob
from engine.store import blob_format
from engine.store.document_blobs import document_from


def test_a_blob_has_a_version_and_one_with_no_header_is_still_read():
    new, old = blob_format.pack(b"kettle"), compression.compress(b"kettle")
    assert (blob_format.version_of(new), blob_format.version_of(old)) == (blob_format.VERSION, 0)
    assert blob_format.unpack(new) == blob_format.unpack(old) == b"kettle"


def test_no_flipped_bit_or_cut_gives_other_content():
    content = b"a short text, which Zstandard stores as it is"
    blob = blob_format.pack(content)
    flipped = [blob[:at] + bytes([blob[at] ^ 1 << bit]) + blob[at + 1 :] for at in range(len(blob)) for bit in range(8)]
    for damaged in flipped + [blob[:length] for length in range(len(blob))]:
        if blob_format.is_intact(damaged):
            assert blob_format.unpack(damaged) == content
        else:
            with pytest.raises(DamagedBlob):
                blob_format.unpack(damaged)


def test_a_document_is_read_whatever_fields_have_come_and_gone():
    assert document_from({"title": "Kettle", "a_field_that_was_dropped": 1}) == Document(title="Kettle")
