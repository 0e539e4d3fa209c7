"""Forms count only when they come from our own pages."""

import hmac
from typing import Annotated

from fastapi import Form, HTTPException, Request, Response

from engine.web.credentials import digest, new_token
from engine.web.request_guard import from_elsewhere
from engine.web.viewer import SESSION_COOKIE, set_cookie

COOKIE = "orbweave_form"

Field = Annotated[str, Form()]


def form_token(request: Request) -> str:
    """Derived from the browser's cookies, so any server can check it, and it dies with the session."""
    if not hasattr(request.state, "form_cookie"):
        request.state.form_cookie = request.cookies.get(COOKIE) or new_token()
    return digest(f"form {request.state.form_cookie} {request.cookies.get(SESSION_COOKIE, '')}")


def remember(request: Request, response: Response) -> None:
    if hasattr(request.state, "form_cookie") and not request.cookies.get(COOKIE):
        set_cookie(request, response, COOKIE, request.state.form_cookie)


async def protect(request: Request) -> None:
    if request.method != "POST":
        return
    sent = str((await request.form()).get("csrf", "")).encode("utf-8", "replace")
    # The origin is checked as well, since a site on another port of this host shares our cookies.
    if from_elsewhere(request.headers) or not hmac.compare_digest(sent, form_token(request).encode()):
        raise HTTPException(403, "This form has expired, or came from another site. Reload its page and try again.")
