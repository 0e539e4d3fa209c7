"""The guard against losing a site to an outage that looks like a change."""

import re
from collections.abc import Iterable

from engine.crawl.lifecycle import has_content
from engine.crawl.scope import Scope
from engine.document import Document
from engine.model import Fetched, Page, Reason, Redirected, Visit
from engine.urls import fingerprint, url_key

LARGEST_SHARE = 0.3
LARGEST_COUNT = 10
DAYS_TO_AGREE = 3

EXPLICIT = (Reason.NOINDEX, Reason.ROBOTS, Reason.LANGUAGE)
_WORDS = re.compile(r"[^\W\d]+")
_STAMP = re.compile(r"\b\d\d?:\d\d:\d\d\S*|\b(?=[a-f-]*\d)[0-9a-f-]{8,}\b", re.I)


def must_wait(before: Page, after: Page, visit: Visit) -> bool:
    """Whether a visit removes or overwrites something, so that it can only be judged beside the run's others."""
    if after.reason in EXPLICIT or before.visited_at is None:
        return False
    if has_content(before) and not has_content(after):
        return True
    return isinstance(visit.outcome, Fetched) and after.text_hash != before.text_hash


def sameness(after: Page, visit: Visit, scope: Scope) -> int | None:
    """What a page turns into, or None where it is lost. Many pages that turn into one thing are as good as lost."""
    match visit.outcome:
        case Fetched(document=document) if after.text_hash is not None:
            # An error page often quotes the path, the time or a request id.
            path = "/" + after.url.split("/", 3)[3]
            text = re.sub(rf"{re.escape(path)}(?![\w/])", "", document.text)
            return fingerprint(_STAMP.sub("", text) if len(text) < 5000 else text)
        case Redirected(url, permanent=True) | Fetched(document=Document(refresh=str(url))) if not scope.refusal(url):
            return url_key(url.partition("?")[0] if "%2f" in url.lower() or "=/" in url else url)
    return None


def is_one_page(before: Iterable[Document], after: Document) -> bool:
    """Whether pages that turn into one text are one page under several URLs, which a clock kept apart.

    They had its title and differed only in numbers, and most of their words are still there. Of a large group all
    must be, since an outage makes one too, and its notice may stand in the site's template.
    """
    wording, count = None, 0
    for document in before:
        words = _WORDS.findall(_STAMP.sub("", document.text))
        if document.title != after.title or wording not in (None, words):
            return False
        wording, count = words, count + 1
    had = set(wording or ())
    lost = had.difference(_WORDS.findall(after.text))
    return len(lost) * 2 < len(had) and not (lost and count > LARGEST_COUNT)


def too_many(changes: int, pages: int) -> bool:
    return changes > LARGEST_COUNT and changes > LARGEST_SHARE * pages
