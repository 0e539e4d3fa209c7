"""Files and folders that a command writes, with nothing of the user's overwritten by surprise."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from engine.errors import BadInput, Unavailable

STANDARD_STREAM = Path("-")


@contextmanager
def new_file(path: Path, *, replace: bool = False, private: bool = False) -> Iterator[BinaryIO]:
    """A file that appears only once it is whole. `-` is the standard output."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        return
    with _explained(path):
        if path.exists() and not path.is_file():
            raise BadInput(f"{path} is not a regular file. Name a file, or - for the standard output.")
        if os.path.lexists(path) and not replace:
            raise BadInput(f"{path} exists. Choose another name, or replace it with --force.")
        partial = path.with_name(f".orbweave-{secrets.token_hex(6)}.partial")
        try:
            partial.touch(0o600 if private else 0o666, exist_ok=False)
            if path.exists() and not private:
                shutil.copymode(path, partial)
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path, *, private: bool = False) -> Iterator[Path]:
    """A folder to fill, whose content appears at `path` only once it is whole. `path` must be new or empty."""
    with _explained(path):
        if os.path.lexists(path) and (not path.is_dir() or any(path.iterdir())):
            raise BadInput(f"{path} exists, and is not an empty folder. Choose another name.")
        created = not path.exists()
        path.mkdir(parents=True, exist_ok=True)
        if private:
            path.chmod(0o700)
        # Inside it and not beside it, as the folder may be a mount point. No host's folder can have this name.
        partial = path / "not finished"
        partial.mkdir()
        try:
            yield partial
        except BaseException:
            shutil.rmtree(partial)
            if created:
                path.rmdir()
            raise
        for child in list(partial.iterdir()):
            child.rename(path / child.name)
        partial.rmdir()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"Can't write {path}: {error.strerror or error}.") from None
