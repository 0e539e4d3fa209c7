"""Reads the text files that users write, in the encodings that their editors save."""

import codecs
from pathlib import Path

from engine.errors import BadInput

MAX_BYTES = 20 * 2**20


def read_lines(path: Path) -> list[str]:
    """The lines of a file in UTF-8 or, as Windows saves "Unicode text", in UTF-16."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise BadInput(f"{path} is larger than {MAX_BYTES // 2**20} MB.")
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if wide else "utf-8-sig").splitlines()
    except OSError as error:
        raise BadInput(f"Can't read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"Can't read {path}: save it as UTF-8 text.") from None
