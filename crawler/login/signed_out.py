"""Recognises the responses that a site gives to a signed-out visitor: sign-in pages, notices and redirects."""

import re
from dataclasses import dataclass
from enum import IntEnum
from urllib.parse import parse_qsl, urlsplit

from engine.crawl.lifecycle import has_content
from engine.crawl.sign_in import SIGN_IN, SIGN_IN_PATH, has_sign_in_path, is_titled_sign_in
from engine.crawl.sign_out import signs_out
from engine.document import Document, Kind
from engine.model import Fetched, Page, Redirected, Role, Visit
from engine.urls import host_of

_SAYS_SIGN_IN = re.compile(rf"\b{SIGN_IN}\b|登[录錄入]", re.I)
_DEMAND = re.compile(
    r"(please|must|need to|have to) (be )?(log|sign)(ged|ed)?[- ]?(in|on)\b|(login|sign[- ]?in) required"
    r"|(log|sign) ?in to (view|see|read|access|continue)|session (has )?(expired|timed out)|[请請需][先要]?登[录錄入]",
    re.I,
)
_RETURN_PARAMETER = re.compile(r"next|return|redir|continue|back|dest|from|error|expired", re.I)

_LONGEST_BARE_FORM = 400
_MOST_LINKS_OF_A_NOTICE = 3


class Sign(IntEnum):
    """How strongly a response suggests that the crawler is signed out."""

    NONE = 0
    POSSIBLE = 1  # an ordinary answer, which some sites also give to signed-out visitors
    LIKELY = 2  # stored as the page's content only if the session is known to work
    SURE = 3  # never stored as the page's content


@dataclass(frozen=True, slots=True)
class SignInPage:
    """The page on which the crawler found the sign-in form."""

    url: str
    document: Document

    def is_at(self, url: str) -> bool:
        return _without_return_address(url) == _without_return_address(self.url)

    def looks_like(self, document: Document) -> bool:
        from rapidfuzz.fuzz import ratio

        own = self.document
        return own.title == document.title and ratio(own.text[:5000], document.text[:5000]) > 80


def sign_of(visit: Visit, known: SignInPage | None) -> Sign:
    page = visit.page
    if visit.status == 401 or (visit.status == 403 and is_start(page)):
        return Sign.SURE
    match visit.outcome:
        case Redirected(url, permanent):
            return _of_redirect(page, url, known, permanent=permanent)
        case Fetched(document=Document(refresh=str(url))):
            return _of_redirect(page, url, known, permanent=False)
        case Fetched(document=document):
            return _of_document(page, document, known)
    hidden = visit.status == 404 and (has_content(page) or page.role is Role.PAGE)
    return Sign.POSSIBLE if visit.status == 403 or hidden else Sign.NONE


def is_start(page: Page) -> bool:
    return page.root and page.role is Role.PAGE


def leads_to_sign_in(url: str, known: SignInPage | None) -> bool:
    return bool(known and known.is_at(url)) or has_sign_in_path(url)


def is_sign_in_page(document: Document, known: SignInPage | None) -> bool:
    """Whether signing in is the page's purpose. An article with a sign-in box beside it doesn't count."""
    if document.sign_in_form:
        return is_titled_sign_in(document) or bool(known and known.looks_like(document))
    # The known form may ask for no password at first.
    twin = known and not known.document.sign_in_form and known.looks_like(document)
    return bool(twin and (document.text or is_titled_sign_in(document)))


def offers_sign_in(document: Document, known: SignInPage | None) -> bool:
    """Whether it has a "Sign in" link, and none for signing out."""
    # An icon link has no text, and the text of a nofollow link is not kept.
    named = (link.url for link in document.links if not link.text or _SAYS_SIGN_IN.search(link.text))
    offered = any(leads_to_sign_in(url, known) for url in named)
    return offered and not any(signs_out(link.url) for link in document.links)


def demands_sign_in(document: Document, known: SignInPage | None) -> bool:
    """Whether its main text is only a request such as "Please log in to view this page"."""
    asks = len(document.text) < _LONGEST_BARE_FORM and _DEMAND.search(document.text)
    return bool(asks) and offers_sign_in(document, known)


def is_notice(document: Document, known: SignInPage | None) -> bool:
    """Whether it is a bare notice such as "Your session has expired", with a link to the sign-in form."""
    bare = len(document.text) < _LONGEST_BARE_FORM and len(document.links) <= _MOST_LINKS_OF_A_NOTICE
    # Some sites sign out at the form's own path.
    return bare and any(leads_to_sign_in(link.url, known) and not signs_out(link.url) for link in document.links)


def _of_redirect(page: Page, url: str, known: SignInPage | None, *, permanent: bool) -> Sign:
    if leads_to_sign_in(url, known):
        # If the sign-in form is shown at the home page's URL, a redirect there may be an ordinary redirect to the home
        # page.
        return Sign.SURE if is_start(page) or (known and known.is_at(url) and SIGN_IN_PATH.search(url)) else Sign.LIKELY
    return Sign.NONE if permanent or (is_start(page) and host_of(url) == page.host) else Sign.POSSIBLE


def _of_document(page: Page, document: Document, known: SignInPage | None) -> Sign:
    if is_sign_in_page(document, known):
        return Sign.SURE
    replaces = has_content(page) and page.title != document.title[:500]
    if document.sign_in_form:
        return Sign.LIKELY if replaces or len(document.text) < _LONGEST_BARE_FORM else Sign.POSSIBLE
    if demands_sign_in(document, known):
        return Sign.LIKELY
    if is_notice(document, known):
        return Sign.LIKELY if replaces else Sign.POSSIBLE
    return Sign.POSSIBLE if document.kind is Kind.LISTING and document.problem else Sign.NONE


def _without_return_address(url: str) -> tuple[str, str, set[tuple[str, str]]]:
    parts = urlsplit(url)
    query = {pair for pair in parse_qsl(parts.query) if "/" not in pair[1] and not _RETURN_PARAMETER.search(pair[0])}
    return parts.netloc, parts.path.rstrip("/"), query
