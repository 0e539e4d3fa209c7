"""A built site on disk: which file a static host would serve for a URL, and which URLs the folder holds."""

import mimetypes
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from engine.errors import BadInput
from engine.options import start_folder
from engine.urls import host_of, origin_of

_PAGES = (".html", ".htm", ".xhtml")
# Other files count only if a page links to them: text files in a build are mostly sources, licences and data.
_DOCUMENTS = (".pdf", ".epub", ".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".odp", ".xls", ".xlsx", ".ods")
_INDEXES = ("index.html", "index.htm")
_ERROR_PAGES = ("/404.html", "/404/index.html")
_SAFE_IN_PATH = "/!$&'()*+,;=:@~"


class BuildFolder:
    """Maps URLs to the files of a build folder.

    Nothing outside the folder is ever read, whatever a URL or a symbolic link says, and no hidden file is.
    """

    def __init__(self, folder: str, start_url: str) -> None:
        self._root = Path(os.path.realpath(folder))
        self.base_url = origin_of(start_url) + start_folder(start_url)

    def check(self) -> None:
        """Raise BadInput for a folder with no pages. A build that has failed must not empty the site."""
        if not os.path.isdir(self._root):  # noqa: PTH112 (Path.is_dir raises for a folder that may not be read)
            raise BadInput(f"There is no folder {self._root}. Build the site first.")
        if next(self._listed_paths(self._root, "", ()), None) is None:
            raise BadInput(f"There are no HTML pages or documents in {self._root}. Build the site first.")

    def file_for(self, url: str) -> Path | None:
        """The file itself, a folder's index.html, or the HTML file that a URL names without its extension."""
        if (path := self._relative_path(url)) is None:
            return None
        is_folder = not path or path.endswith("/")
        names = [path + index for index in _INDEXES] if is_folder else [path, f"{path}.html"]
        files = filter(None, (self._inside(self._root / name) for name in names))
        return next(filter(os.path.isfile, files), None)

    def redirect_for(self, url: str) -> str | None:
        """A folder's URL with the slash that it lacks, so that its page's relative links work."""
        address, mark, query = url.partition("#")[0].partition("?")
        lacks_slash = not address.endswith("/") and not self.file_for(url) and self.file_for(f"{address}/")
        return f"{address}/{mark}{query}" if lacks_slash else None

    @cached_property
    def urls(self) -> list[str]:
        """The URL of each page and document, linked or not."""
        paths = self._listed_paths(self._root, "", ())
        return [self.base_url + quote(os.fsencode(path), _SAFE_IN_PATH) for path in paths]

    def _relative_path(self, url: str) -> str | None:
        path, base = (unquote(urlsplit(one).path, errors="surrogateescape") for one in (url, self.base_url))
        if host_of(url) != host_of(self.base_url) or not path.startswith(base) or "\0" in path:
            return None
        return path.removeprefix(base).lstrip("/")

    def _inside(self, path: Path) -> Path | None:
        """Where a path really leads, unless that is outside the folder or hidden."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self._root):
            return None
        return None if any(part.startswith(".") for part in real.relative_to(self._root).parts) else real

    def _listed_paths(self, folder: Path, prefix: str, parents: tuple[Path, ...]) -> Iterator[str]:
        """Yield the URL path of each page and document under a folder.

        It follows symbolic links between folders, such as latest -> 2.0, but not around a loop.
        """
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            raise BadInput(f"Can't read the folder {folder}: {error.strerror}.") from None
        for entry in entries:
            path = prefix + entry.name
            if entry.name.startswith(".") or not (real := self._inside(entry)):
                continue
            if real.is_dir() and real != folder and real not in parents:
                yield from self._listed_paths(real, f"{path}/", (*parents, folder))
            elif (
                real.is_file() and path.lower().endswith(_PAGES + _DOCUMENTS) and not f"/{path}".endswith(_ERROR_PAGES)
            ):
                yield prefix if entry.name in _INDEXES else path


def content_type_of(file: Path) -> str:
    content_type, compression = mimetypes.guess_type(file.name)
    return content_type if content_type and not compression else "application/octet-stream"
