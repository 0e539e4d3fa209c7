"""A zip file of XML parts, as Office, OpenDocument and EPUB files are."""

from io import BytesIO
from zipfile import ZipFile

from lxml import etree

from engine.document import Document
from engine.extract.dates import parse_date
from engine.extract.interface import Unreadable

MAX_UNPACKED_BYTES = 200 * 2**20

# Even LibreOffice ships templates that use a namespace prefix without declaring it.
_PARSER = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True, remove_pis=True)


class Package:
    def __init__(self, body: bytes) -> None:
        self._zip = ZipFile(BytesIO(body))
        self.names = self._zip.namelist()
        # Pictures don't count, as they are never unpacked.
        parts = [part for part in self._zip.infolist() if part.filename.endswith(("ml", "htm", "rels", "opf"))]
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise Unreadable(f"It unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB, the limit for a document.")

    def read(self, name: str) -> bytes:
        return self._zip.read(name)

    def xml(self, name: str) -> etree._Element:
        return etree.fromstring(self.read(name), _PARSER)

    def optional_xml(self, name: str) -> etree._Element:
        return self.xml(name) if name in self.names else etree.Element("missing")


def describe(document: Document, properties: etree._Element) -> None:
    """Fill in the title, date and the like. Office, OpenDocument and EPUB all use Dublin Core's names for them."""

    def values(*names: str) -> list[str]:
        return [text for name in names for node in properties.iter(f"{{*}}{name}") if (text := node.text)]

    document.title = next(iter(values("title")), "")
    document.description = next(iter(values("description", "subject")), "")
    document.keywords = ", ".join(values("keywords", "keyword"))
    document.language = next(iter(values("language")), None)
    document.modified = next(
        filter(None, map(parse_date, values("modified", "date", "created", "creation-date"))), None
    )


def local_name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attributes(element: etree._Element) -> dict[str, str]:
    """The attributes by their names without a namespace, since namespaces differ between the editions of a format."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}
