"""Pictures: their own tags, and a thumbnail. The body may be only the beginning of the file."""

import re
from html import unescape
from io import BytesIO

from PIL import ExifTags, Image, ImageFile, ImageOps

from engine.document import Document, Resource
from engine.extract.dates import parse_date
from engine.extract.files.draft import Draft
from engine.extract.files.generated_titles import authored

THUMBNAIL_SIDE = 240
MAX_PIXELS = 50_000_000

# Pillow has readers that start other programs, such as Ghostscript. Crawled bytes must not reach them.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")
_XMP_ITEM = re.compile(r"<rdf:li[^>]*>([^<]*)")

ImageFile.LOAD_TRUNCATED_IMAGES = True
Image.MAX_IMAGE_PIXELS = None  # Tags are read at any size, and MAX_PIXELS guards the decoding.


def read(resource: Resource) -> Document:
    whole = resource.size is None or resource.size <= len(resource.body)
    draft = Draft(resource.url)
    try:
        picture = Image.open(BytesIO(resource.body), formats=_FORMATS)
    except OSError:
        if whole:
            raise
        return draft.finish()  # Some formats can't be opened from their beginning alone.
    with picture:
        _describe(draft, picture)
        # The first bytes of a progressive JPEG show the whole picture. Those of other files show only its top.
        if whole or picture.info.get("progressive"):
            _add_thumbnail(draft.document, picture)
    return draft.finish()


def read_svg(resource: Resource) -> Document:
    from lxml import etree

    root = etree.fromstring(resource.body, etree.XMLParser(recover=True, resolve_entities=False))
    draft = Draft(resource.url)
    draft.document.title = root.findtext("{*}title") or ""
    for element in root.iter("{*}desc", "{*}text"):
        draft.write(" ".join(element.itertext()))
    return draft.finish()


def _describe(draft: Draft, picture: Image.Image) -> None:
    exif, tag = Image.Exif(), ExifTags.Base
    if picture.format == "TIFF":
        exif = picture.getexif()  # For a PNG, this would decode the whole picture.
    else:
        exif.load(picture.info.get("exif", b""))
    notes = {str(name).lower(): value for name, value in picture.info.items() if isinstance(value, str)}
    xmp = picture.info.get("xmp", b"").decode(errors="replace")
    document = draft.document
    document.title = _xmp(xmp, "title") or _exif_text(exif, tag.XPTitle) or notes.get("title", "")
    document.keywords = _xmp(xmp, "subject") or _exif_text(exif, tag.XPKeywords)
    document.description = authored(
        _xmp(xmp, "description") or _exif_text(exif, tag.ImageDescription) or notes.get("description", "")
    )
    document.modified = parse_date(_exif_text(exif, tag.DateTime).replace(":", "-", 2))
    author = _xmp(xmp, "creator") or _exif_text(exif, tag.Artist) or notes.get("author", "")
    for line in (document.description, document.keywords, _exif_text(exif, tag.XPComment), author):
        draft.write(line)


def _xmp(xmp: str, name: str) -> str:
    field = xmp.partition(f"<dc:{name}>")[2].partition(f"</dc:{name}>")[0]
    return unescape(", ".join(_XMP_ITEM.findall(field)))


def _exif_text(exif: Image.Exif, tag: int) -> str:
    """The text of an EXIF tag.

    Windows writes its own tags in UTF-16. The others hold UTF-8, which Pillow hands over as Latin-1.
    """
    value = exif.get(tag, "")
    if isinstance(value, bytes):
        return value.decode("utf-16-le", "replace").strip("\0")
    return str(value).encode("latin-1", "replace").decode(errors="replace").strip()


def _add_thumbnail(document: Document, picture: Image.Image) -> None:
    size = (THUMBNAIL_SIDE, THUMBNAIL_SIDE)
    picture.draft(None, size)
    if picture.width * picture.height > MAX_PIXELS:
        document.omissions.append(f"It has no thumbnail, since it has more than {MAX_PIXELS:,} pixels.")
        return
    small = picture if picture.mode in ("RGB", "RGBA", "L") else picture.convert("RGBA")
    small.thumbnail(size)
    output = BytesIO()
    ImageOps.exif_transpose(small).save(output, "WEBP", quality=70, method=2)
    document.thumbnail = output.getvalue()
