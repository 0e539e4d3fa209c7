"""Chooses a file name for each URL. It stays inside the mirror, and is unique on any file system."""

import re
import unicodedata
from itertools import count
from urllib.parse import unquote, urlsplit

from engine.urls import fingerprint

MAX_NAME_BYTES = 100
MAX_FOLDER_BYTES = 300

_UNSAFE = re.compile(r"[^\w.,+=@~()-]|^[.-]|\.$")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


class FileNames:
    """Gives each exported URL a file name of its own.

    Names follow the URL where they can. One that is taken, in any letter case, gets a number.
    """

    def __init__(self, *reserved: str) -> None:
        self._taken = set(map(_identity, reserved))
        self._folders: dict[tuple[str, str], str] = {}

    def claim(self, url: str, extension: str) -> str:
        """Reserve a file name for a URL. Returns a relative path with forward slashes, which ends in the extension."""
        parts = urlsplit(url)
        *segments, last = parts.path.split("/")[1:]
        folder = ""
        for segment in [parts.netloc, *segments]:
            if len(folder.encode()) + MAX_NAME_BYTES > MAX_FOLDER_BYTES:
                break
            if (folder, segment) not in self._folders:
                self._folders[folder, segment] = self._free(folder, _safe(segment), "/")
            folder = self._folders[folder, segment]
        stem = re.sub(rf"(?i)\.{re.escape(extension)}$", "", last) or "index"
        return self._free(folder, _safe("@".join(filter(None, [stem, parts.query, parts.fragment]))), f".{extension}")

    def _free(self, folder: str, stem: str, ending: str) -> str:
        path = f"{folder}{stem}{ending}"
        # Starting from the number of names keeps thousands of rivals for one name from trying each number in turn.
        numbers = count(len(self._taken))
        while _identity(path) in self._taken:
            path = f"{folder}{stem}~{next(numbers)}{ending}"
        self._taken.add(_identity(path))
        return path


def _safe(segment: str) -> str:
    name = unicodedata.normalize("NFKC", unquote(segment)).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    name = _UNSAFE.sub("_", name) or "_"
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


def _identity(path: str) -> int:
    """A key that is equal for the paths that macOS or Windows treat as the same file or folder."""
    return fingerprint(unicodedata.normalize("NFKD", path.rstrip("/").upper().casefold()))
