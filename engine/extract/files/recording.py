"""Audio and video: their own tags, from the beginning and the end of the file."""

import tempfile

from tinytag import TinyTag, TinyTagException

from engine.document import Document, Resource
from engine.extract.dates import parse_date
from engine.extract.files.draft import Draft

_LARGEST_FILE = 2**40


def read(resource: Resource) -> Document:
    draft = Draft(resource.url)
    if tags := _tags(resource):
        draft.document.title = tags.title or ""
        draft.document.modified = parse_date(tags.year)
        more = (line for name in ("description", "lyrics") for line in tags.other.get(name, ()))
        for line in (tags.artist, tags.album, tags.composer, tags.genre, tags.comment, *more):
            draft.write(line or "")
    return draft.finish()


def _tags(resource: Resource) -> TinyTag | None:
    """A sparse file puts the tail at its true offset, which is where an MP4's boxes say that it is."""
    with tempfile.TemporaryFile() as file:
        if resource.tail:
            size = min(resource.size or len(resource.body) + len(resource.tail), _LARGEST_FILE)
            file.seek(max(size - len(resource.tail), 0))
            file.write(resource.tail)
            file.seek(0)
        file.write(resource.body)
        file.seek(0)
        try:
            return TinyTag.get(file_obj=file, duration=False)
        except TinyTagException:
            return None  # It plays all the same, and is found by its name.
