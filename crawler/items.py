"""The item of the `site` spider."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from engine.document import Document


@dataclass
class PageItem:
    """One page. A pipeline numbered below 10 may edit `title`, `body` and `fields`, as attributes or by key."""

    url: str
    site: str
    title: str = ""
    body: str = field(default="", repr=False)  # the main text, one block a line
    language: str | None = None
    content_type: str | None = None
    depth: int = 0
    status: int | None = None
    fields: dict[str, Any] = field(default_factory=dict, repr=False)

    def fill(self, document: Document) -> None:
        self.title, self.body, self.fields = document.title, document.text, deepcopy(document.fields)
        self.language, self.content_type = document.language, document.content_type

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if name not in vars(self):
            raise KeyError(f"A page has no key {name!r}. Put your own values into item['fields'].")
        setattr(self, name, value)

    def __contains__(self, name: str) -> bool:
        return name in vars(self)

    def get(self, name: str, default: Any = None) -> Any:
        return vars(self).get(name, default)
