"""Audio and video: their own tags, from the beginning and the end of the file."""

import tempfile

from tinytag import TinyTag, TinyTagException

from engine.document import Document, Resource
from engine.extract.dates import parse_date
from engine.extract.files import video_tags
from engine.extract.files.draft import Draft

_LARGEST_FILE = 2**40
_SEARCHED = ("artist", "album", "composer", "genre", "comment", "description", "lyrics")


def read(resource: Resource) -> Document:
    draft, tags = Draft(resource.url), _tags(resource)
    draft.document.title = tags.get("title", "")
    draft.document.modified = parse_date(tags.get("year") or tags.get("date"))
    for line in dict.fromkeys(tags.get(name, "") for name in _SEARCHED):
        draft.write(line)
    return draft.finish()


def _tags(resource: Resource) -> dict[str, str]:
    if resource.body.startswith(video_tags.MATROSKA):
        return dict(video_tags.matroska(resource.body))
    found = _tiny_tag(resource)
    fields = found.as_dict() if found else {}
    tags = {name: ", ".join(values) for name, values in fields.items() if isinstance(values, list)}
    return tags if "title" in tags else tags | dict(video_tags.quicktime(resource.body + resource.tail))


def _tiny_tag(resource: Resource) -> TinyTag | None:
    """Read tags from a sparse copy of the file, which has the downloaded beginning and end at their true offsets."""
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
