"""The item of the `site` spider."""

from dataclasses import dataclass, field

from engine.model import Page, Visit

# What `-O items.jsonl` writes.
EXPORTED_FIELDS = ["url", "site", "title", "body", "language", "content_type", "depth", "status"]


@dataclass(slots=True)
class PageItem:
    """One visit. The store pipeline drops those that leave nothing to search, such as errors and redirects."""

    url: str
    site: str
    depth: int
    status: int | None
    visit: Visit = field(repr=False)
    title: str | None = None
    body: str | None = field(default=None, repr=False)  # None where the page is unchanged, unless it is exported
    language: str | None = None
    content_type: str | None = None
    stored: Page | None = field(default=None, repr=False)  # the page after the visit, once that is recorded
    recorded: bool = field(default=False, repr=False)
