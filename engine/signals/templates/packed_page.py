"""A page's stored document and its site's template, in a form that is cheap to send to a worker process."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from engine.document import Document, Kind
from engine.signals.templates.page_text import PageText
from engine.store.document_blobs import intact_document


class PackedPage(NamedTuple):
    url: str
    content_type: str | None
    blob: bytes | None
    repeated: Set[str]
    sitewide: Mapping[str, int]

    def unpack(self) -> tuple[Document, PageText]:
        document = (intact_document(self.blob) if self.blob else None) or self._unread_document()
        if document.kind != Kind.PAGE:
            return document, PageText(document, frozenset(), {})
        return document, PageText(document, self.repeated, self.sitewide)

    def _unread_document(self) -> Document:
        """An empty document for a file that was never read, with the type that its URL and headers suggest."""
        from engine.extract.extraction import guess

        kind, filetype = guess(self.url, self.content_type or "")
        return Document(kind, filetype, self.content_type or "application/octet-stream")
