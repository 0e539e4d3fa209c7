"""Word, Excel and PowerPoint files from before 2007."""

import re
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from io import BytesIO

from olefile import OleFileIO

from engine.document import Document, Resource
from engine.extract.dates import parse_date
from engine.extract.files.draft import FIELD_LINK, Draft
from engine.extract.files.office import write_cells
from engine.extract.interface import ENCRYPTED, Unreadable

# Less than the pool's limit, so that antiword ends before the worker that waits for it.
_SECONDS = 20

# From [MS-PPT].
_RECORD = struct.Struct("<HHI")
_TEXT_RECORDS = {0x0FA0: "utf-16-le", 0x0FA8: "latin-1"}
_MASTER_RECORD = 0x03F8


def read_word(resource: Resource) -> Document:
    container, draft = _open(resource)
    for line in _antiword(resource.body).splitlines():
        draft.write(re.sub(r"\||\[pic\]", " ", line))
    # antiword leaves out links. They stand in the text as fields, with one or two bytes to a character.
    stream = container.openstream("WordDocument").read()
    for href in FIELD_LINK.findall(stream.replace(b"\0", b"").decode("latin-1")):
        if href.isascii():
            draft.link(href)
    return draft.finish()


def read_workbook(resource: Resource) -> Document:
    _, draft = _open(resource)
    write_cells(draft, resource.body)
    return draft.finish()


def read_slides(resource: Resource) -> Document:
    container, draft = _open(resource)
    if container.exists("EncryptedSummary"):
        raise Unreadable(ENCRYPTED)
    for text in _slide_texts(container.openstream("PowerPoint Document").read()):
        for line in text.split("\r"):
            draft.write(line)
    return draft.finish()


def _open(resource: Resource) -> tuple[OleFileIO, Draft]:
    container, draft = OleFileIO(BytesIO(resource.body)), Draft(resource.url)
    summary = container.get_metadata()
    if isinstance(summary.title, bytes):
        # The number is stored signed, which makes that of UTF-8 negative.
        draft.document.title = summary.title.decode(_codec((summary.codepage or 0) & 0xFFFF), "replace")
    draft.document.modified = parse_date(str(summary.last_saved_time))
    return container, draft


def _codec(code_page: int) -> str:
    return {0: "cp1252", 1200: "utf-16-le", 10000: "mac_roman", 10008: "gbk"}.get(code_page, f"cp{code_page}")


def _antiword(body: bytes) -> str:
    if not (antiword := shutil.which("antiword")):
        raise Unreadable("Old Word files are read by antiword. Install it (apt install antiword), and crawl again.")
    with tempfile.NamedTemporaryFile(suffix=".doc") as file:
        file.write(body)
        file.flush()
        command = [antiword, "-m", "UTF-8.txt", "-w", "0", file.name]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
    if result.returncode:
        cause = result.stderr.decode(errors="replace").replace(file.name, "It").strip()
        raise Unreadable(ENCRYPTED if "encrypted" in cause.lower() else f"antiword can't read it: {cause[:200]}")
    return result.stdout.decode(errors="replace")


def _slide_texts(stream: bytes) -> Iterator[str]:
    at = 0
    while at + _RECORD.size <= len(stream):
        version, kind, length = _RECORD.unpack_from(stream, at)
        at += _RECORD.size
        if kind in _TEXT_RECORDS:
            yield stream[at : at + length].decode(_TEXT_RECORDS[kind], "replace")
        # A container's records follow its header. Those of a master slide are only placeholders.
        if version & 0xF != 0xF or kind == _MASTER_RECORD:
            at += length
