"""Web archives (MHTML), which browsers save, wikis export as "Word" files, and `.docx` files may embed."""

from email import message_from_bytes, policy

from engine.document import Document, Resource
from engine.extract.files.draft import Draft
from engine.extract.html.page import read_markup
from engine.extract.strings import decode


def read(resource: Resource) -> Document:
    draft = Draft(resource.url)
    for part in message_from_bytes(resource.body, policy=policy.default).walk():
        if part.get_content_type() == "text/html" and isinstance(body := part.get_payload(decode=True), bytes):
            _, markup = decode(Resource(resource.url, body, {"content-type": str(part["content-type"])}))
            page = read_markup(resource.url, markup)
            draft.document.title = draft.document.title or page.title
            draft.include(page)
    return draft.finish()
