"""Protection against cross-site request forgery: a form counts only if it comes from one of our pages.

A form's token has two parts, both derived from cookies, so that any server can check it. The first names the browser,
and the second its session.
"""

import hmac
from typing import Annotated

from fastapi import Form, HTTPException, Request, Response

from engine.web.credentials import digest, new_token
from engine.web.request_guard import from_elsewhere
from engine.web.viewer import SESSION_COOKIE, set_cookie

COOKIE = "orbweave_form"
EXPIRED = "This form has expired, or came from another site. Reload its page and try again."
OTHER_ORIGIN = (
    "This form came from another host name or port than the server was asked for. If a proxy stands in front, it must "
    "pass the Host header on with its port. In nginx: proxy_set_header Host $http_host"
)

Field = Annotated[str, Form()]


def form_token(request: Request) -> str:
    if not hasattr(request.state, "form_cookie"):
        request.state.form_cookie = request.cookies.get(COOKIE) or new_token()
    browser = f"form {request.state.form_cookie}"
    return f"{digest(browser)}.{digest(browser + ' ' + request.cookies.get(SESSION_COOKIE, ''))}"


def remember(request: Request, response: Response) -> None:
    if hasattr(request.state, "form_cookie") and not request.cookies.get(COOKIE):
        set_cookie(request, response, COOKIE, request.state.form_cookie)


async def protect(request: Request) -> None:
    """Check the CSRF token of a form that acts as the user. Such a form expires with the session."""
    await _check(request, parts=2)


async def protect_across_sessions(request: Request) -> None:
    """Check the CSRF token of a form that needs no session. Such a form still works after a sign-in in another tab."""
    await _check(request, parts=1)


async def _check(request: Request, parts: int) -> None:
    if request.method != "POST":
        return
    sent = str((await request.form()).get("csrf", "")).encode("utf-8", "replace")
    expected = form_token(request).encode()
    if not hmac.compare_digest(*(b".".join(token.split(b".")[:parts]) for token in (sent, expected))):
        raise HTTPException(403, EXPIRED)
    # The origin is checked as well, since a site on another port of this host shares our cookies.
    if from_elsewhere(request.headers):
        raise HTTPException(403, OTHER_ORIGIN)
