"""What `why` says about a page's fields."""

from engine.document import Document
from engine.field_specs import LONGEST_KEYWORD, MOST_FOUND_FIELDS, FieldType
from engine.index.fields.typed_values import FieldReader
from engine.model import Page
from engine.store.database import Connection

_WANTED = {
    FieldType.KEYWORD: f"a keyword of up to {LONGEST_KEYWORD} characters",
    FieldType.TEXT: "text",
    FieldType.NUMBER: "a number",
    FieldType.DATE: "a date",
    FieldType.URL: "a web address",
}


def describe_field_problems(db: Connection, page: Page, document: Document) -> list[str]:
    reader = FieldReader.of_store(db)
    fields = reader.read(page, document)
    notes = [
        f"Its field {name} can't be read as {_WANTED[reader.catalog[name].type]}: “{written}”."
        for name, written in fields.unreadable.items()
    ]
    if fields.unlisted and not reader.has_room:
        notes.append(
            f"Pages have brought {MOST_FOUND_FIELDS} other fields, which is the limit, so these are searched and not "
            f"filtered by: {', '.join(list(fields.unlisted)[:10])}. To filter by one, add it with its type."
        )
    return notes
