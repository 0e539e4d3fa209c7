"""Rich Text Format."""

import re

from striprtf.striprtf import rtf_to_text

from engine.document import Document, Resource
from engine.extract.dates import parse_date
from engine.extract.files.draft import FIELD_LINK, Draft

_TITLE = re.compile(r"\{\\title ([^{}]*)\}")
_CODE_PAGE = re.compile(r"\\ansicpg\d+")
# striprtf skips footnotes, headers, footers and text boxes, unless they look like ordinary groups.
_ASIDE = re.compile(r"\{\s*(?:\\\*\s*)?\\(?:footnote|header[flr]?|footer[flr]?|shptxt)(?![a-z])")
_SHAPE = re.compile(r"\{\s*(?:\\\*\s*)?\\shp(?:inst|grp)?(?![a-z])")
_DATE = r"\\{}\\yr(\d+)\\mo(\d+)\\dy(\d+)"


def read(resource: Resource) -> Document:
    source = resource.body.decode("latin-1")
    if not source.lstrip().startswith("{\\rtf"):
        raise ValueError("no RTF header")
    draft = Draft(resource.url)
    for line in _text(_ASIDE.sub(r"{\\par ", _SHAPE.sub("{", source))).splitlines():
        draft.write(line.replace("|", " "))
    for href in FIELD_LINK.findall(source):
        draft.link(href)
    # A title that the code page can't hold is written twice, and the second time in Unicode.
    if titles := _TITLE.findall(source):
        draft.document.title = _text("{\\rtf1" + "".join(_CODE_PAGE.findall(source)[:1]) + " " + titles[-1] + "}")
    dates = (date for name in ("revtim", "creatim") for date in re.findall(_DATE.format(name), source))
    draft.document.modified = next(filter(None, (parse_date("-".join(date)) for date in dates)), None)
    return draft.finish()


def _text(source: str) -> str:
    # RTF writes a character beyond the basic plane as its two surrogates.
    text: str = rtf_to_text(source, errors="replace")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
