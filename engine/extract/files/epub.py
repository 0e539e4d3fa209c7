"""EPUB books."""

import posixpath
from urllib.parse import unquote

from engine.document import Document, Resource
from engine.extract.files.draft import Draft
from engine.extract.files.zip_package import Package, describe
from engine.extract.html.page import read_markup
from engine.extract.interface import ENCRYPTED, Unreadable
from engine.extract.strings import decode

# Links between chapters resolve under this reserved name, which tells them from links to the web.
_INSIDE = "http://book.invalid/"


def read(resource: Resource) -> Document:
    package, draft = Package(resource.body), Draft(resource.url)
    locked = {unquote(part.get("URI", "")) for part in package.optional_xml("META-INF/encryption.xml").iter()}
    for name in _chapters(package, draft.document):
        if name in locked:
            raise Unreadable(ENCRYPTED)
        _, markup = decode(Resource(resource.url, package.read(name)))
        chapter = read_markup(_INSIDE, markup)
        chapter.links = [link for link in chapter.links if not link.url.startswith(_INSIDE)]
        draft.include(chapter)
    return draft.finish()


def _chapters(package: Package, document: Document) -> list[str]:
    """The chapters' file names in reading order. Also fills in the document's title, date and language."""
    path = package.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    contents = package.xml(path)
    describe(document, contents)
    files = {item.get("id"): unquote(item.get("href", "")) for item in contents.iter("{*}item")}
    spine = (files.get(entry.get("idref"), "") for entry in contents.iter("{*}itemref"))
    names = (posixpath.normpath(posixpath.join(posixpath.dirname(path), file)) for file in spine)
    return [name for name in names if name in package.names]
