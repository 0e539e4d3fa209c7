"""Recognises the URLs and pages that ask a visitor to sign in. A bot check or an outage never asks for that."""

import re
from urllib.parse import unquote

from engine.document import Document

SIGN_IN = r"(log|sign)[-_ ]?(in|on)"
SIGN_IN_PATH = re.compile(
    rf"[/=:](\w*[-_]|user)?({SIGN_IN}|sso|saml2?|oauth2?|oidc|auth|authorize|sessions?/new)(\.\w+)?(?![\w-])", re.I
)

_IDENTITY_PROVIDER = re.compile(rf"^https?://({SIGN_IN}|sso|auth|idp)\.|[?&](client_id|SAMLRequest)=", re.I)
_TITLE = re.compile(
    rf"(\w+ ){{0,2}}{SIGN_IN}( to .*| required| page)?\W*|authentication required|.{{0,8}}登[录錄入](页面)?", re.I
)
_TITLE_PARTS = re.compile(r"\s[-–—]\s|[|:·•«»‹›_]")
_LONGEST_TITLED_FORM = 3000  # characters
_LONGEST_BARE_FORM = 1000


def has_sign_in_path(url: str) -> bool:
    return bool(SIGN_IN_PATH.search("/" + unquote(url.split("/", 3)[3])))


def is_sign_in_url(url: str) -> bool:
    """Whether its path says so, or it is a request to an identity provider."""
    return has_sign_in_path(url) or bool(_IDENTITY_PROVIDER.search(url))


def is_titled_sign_in(document: Document) -> bool:
    names = [*_TITLE_PARTS.split(document.title), *document.headings[:1]]
    return len(document.text) < _LONGEST_TITLED_FORM and any(_TITLE.fullmatch(name.strip()) for name in names)


def is_bare_form(document: Document) -> bool:
    """Whether a page asks for a password and says little else, in any language."""
    return document.sign_in_form and len(document.text) < _LONGEST_BARE_FORM
