"""The operator's own words and synonyms, which are read again whenever their file changes."""

import logging
from pathlib import Path

from engine.errors import BadInput
from engine.text.dictionary import Dictionary
from engine.text.user_files import read_lines

WORDS_FILE = "words.txt"


class WordsFile:
    def __init__(self, home: Path) -> None:
        self._path = home / WORDS_FILE
        self._loaded: tuple[object, Dictionary] = (None, Dictionary())

    def dictionary(self) -> Dictionary:
        """The file's entries. It stays the same object until the file changes."""
        if (version := self._version()) != self._loaded[0]:
            try:
                self._loaded = version, Dictionary(read_lines(self._path) if version else ())
            except BadInput as error:
                # A mistake in this file must not stop everyone's searches.
                logging.getLogger("orbweave").warning("%s Searching without it.", error)
                self._loaded = version, Dictionary()
        return self._loaded[1]

    def _version(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size
