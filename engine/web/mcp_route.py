"""MCP over streamable HTTP. It keeps no sessions, so every request is checked, and any server may answer it."""

from functools import lru_cache
from typing import TYPE_CHECKING

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.types import Receive, Scope, Send

from engine.web.request_guard import from_elsewhere
from engine.web.services import Services, services
from engine.web.viewer import viewer

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

router = APIRouter(include_in_schema=False)


class _Exchange(Response):
    """Hands one HTTP request to the MCP SDK, which reads and answers it."""

    def __init__(self, server: "MCPServer") -> None:
        super().__init__()
        self._server = server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.transport_security import TransportSecuritySettings

        # RequestGuard has checked the host name, by the same rules as for every other route.
        security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        self._server.streamable_http_app(json_response=True, stateless_http=True, transport_security=security)
        transport = self._server.session_manager
        async with transport.run():
            await transport.handle_request(scope, receive, send)


@router.post("/mcp")
def mcp(request: Request) -> Response:
    if from_elsewhere(request.headers):
        raise HTTPException(403, "Pages of other sites may not use MCP.")
    return _Exchange(_server_for(services(request), viewer(request).groups))


@lru_cache(maxsize=32)
def _server_for(parts: Services, groups: tuple[str, ...]) -> "MCPServer":
    from engine.web.mcp_tools import mcp_server

    return mcp_server(parts.store, parts.searcher, lambda: groups)
