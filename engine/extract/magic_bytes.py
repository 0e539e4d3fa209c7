"""What a file is, by its bytes alone."""

import re
from io import BytesIO

from engine.extract.format_registry import by_label
from engine.extract.interface import ENCRYPTED, Format, Unreadable

_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# MIME headers that announce several parts.
_WEB_ARCHIVE = re.compile(rb"(?:(?:[\w-]+:|[ \t]).*\n)*?content-type:\s*multipart/related", re.IGNORECASE)
_ZIP_FOLDERS = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
_STREAMS = {"WordDocument": "doc", "PowerPoint Document": "ppt", "Workbook": "xls", "Book": "xls"}


def signed_format(body: bytes) -> Format | None:
    """The format that a file's bytes show. Office files share a signature, so their inner parts decide between them."""
    if body.startswith(_ZIP) and (label := _zip_label(body)) in by_label():
        return by_label()[label]
    if body.startswith(_COMPOUND_FILE) and (label := _compound_label(body)):
        return by_label()[label]
    if _WEB_ARCHIVE.match(body, 0, 8192):
        return by_label()["mht"]
    if not body or body[:8192].lstrip().startswith(b"<"):
        return None
    import filetype

    return by_label().get(filetype.guess_mime(body[:8192]) or "")


def _zip_label(body: bytes) -> str:
    from zipfile import BadZipFile, ZipFile

    try:
        with ZipFile(BytesIO(body)) as archive:
            names = archive.namelist()
            if "mimetype" in names:
                return archive.open("mimetype").read(100).decode("latin-1").strip()
    except BadZipFile:
        return ""
    folders = {name.partition("/")[0] for name in names} if "[Content_Types].xml" in names else set()
    return next((label for folder, label in _ZIP_FOLDERS.items() if folder in folders), "")


def _compound_label(body: bytes) -> str:
    from olefile import OleFileIO

    try:
        container = OleFileIO(BytesIO(body))
    except OSError:
        return ""
    # An encrypted .docx, .xlsx or .pptx is not a zip, but a compound file with the encrypted zip inside.
    if container.exists("EncryptedPackage"):
        raise Unreadable(ENCRYPTED)
    return next((label for stream, label in _STREAMS.items() if container.exists(stream)), "")
