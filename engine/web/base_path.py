"""Serves the whole application under ORBWEAVE_BASE_PATH.

Routes, redirects and cookies are written as if the application were at `/`. Templates write their links with
`link()`, and scripts find the server from their own URL.
"""

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


def base_path(request: Request) -> str:
    """The path that the application is served under, such as "/search". It is empty at the root."""
    return request.scope.get("root_path", "")


def route_path(request: Request) -> str:
    """The path of the request without the base path, as routes are written."""
    return request.scope["path"].removeprefix(base_path(request))


class BasePathMiddleware:
    def __init__(self, app: ASGIApp, path: str) -> None:
        self._app = app
        self._path = path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not self._path:
            await self._app(scope, receive, send)
        elif scope["path"].startswith(f"{self._path}/"):
            await self._serve(scope, receive, send)
        elif scope["path"] == self._path:
            query = scope["query_string"].decode("latin-1")
            await RedirectResponse(f"{self._path}/{query and '?'}{query}", 308)(scope, receive, send)
        else:
            hint = f"Orbweave is at {self._path}/. A proxy in front of it must pass the path on unchanged.\n"
            await PlainTextResponse(hint, 404)(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_base_path(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("location", "").startswith("/"):
                    headers["location"] = self._path + headers["location"]
            await send(message)

        scope["root_path"] = self._path
        _prefer_own_cookies(MutableHeaders(scope=scope))
        await self._app(scope, receive, send_with_base_path)


def _prefer_own_cookies(headers: MutableHeaders) -> None:
    """Make our cookie win over one of the same name at `/`. Browsers send ours first, and Starlette keeps the last."""
    if "cookie" in headers:
        headers["cookie"] = ";".join(reversed(headers["cookie"].split(";")))
