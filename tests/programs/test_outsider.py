"""Someone with no account tries every route and every MCP tool. A new one fails here until it is listed."""

import re

from fastapi.routing import iter_route_contexts

from engine.store.crawl import pages
from tests.programs.sites import HIDDEN


def routes(*lines):
    return {
        f"{method} {path}" for method, paths in (line.split(maxsplit=1) for line in lines) for path in paths.split()
    }


# Anyone may ask these. They are asked about hidden pages, and must give none of their words.
OPEN = routes(
    "GET / /range /language /preferences /signin /setup /snapshot/{page_id} /thumbnail/{page_id} /picture/{page_id}",
    "GET /api /api/search /api/complete /api/page /api/passages /api/answer /openapi.json /opensearch.xml",
    "GET /static/{name} /embed.js /favicon.ico /robots.txt /healthz /metrics /branding/{name} /password",
    "POST /api/click /api/return /mcp /preferences /preferences/clear /signin /signout /setup /password",
)
CLOSED = routes(
    "GET /api/sites /api/sites/{name} /api/why",
    "POST /api/sites /api/sites/{name}/crawl /api/sites/{name}/stop /api/sites/{name}/confirm /api/refresh",
    "GET /account /admin/users /admin/users/{user_id}",
    "POST /account/password /account/tokens /account/tokens/revoke /admin/users /admin/users/{user_id}",
    "POST /admin/users/{user_id}/link /admin/users/{user_id}/link/cancel /admin/users/{user_id}/remove",
    "POST /admin/users/{user_id}/tokens /admin/users/{user_id}/tokens/revoke",
    "PATCH /api/sites/{name}",
    "DELETE /api/sites/{name}",
    "GET /admin /admin/fields /admin/queries /admin/ranking /admin/why /admin/sites/{site_id}",
    "GET /admin/sites/{site_id}/pages /admin/reports /admin/reports/{name} /admin/reports/{name}.csv",
    "POST /admin/fields /admin/fields/remove /admin/ranking/pin /admin/ranking/unpin /admin/ranking/weight",
    "POST /admin/sites /admin/sites/{site_id} /admin/sites/{site_id}/confirm /admin/sites/{site_id}/crawl",
    "POST /admin/sites/{site_id}/remove /admin/sites/{site_id}/stop",
)
TOOLS = {"search": "query", "passages": "query", "read": "url", "list_sites": None}
# A page that says noarchive may still have a snippet.
SECRETS = re.compile("|".join({*HIDDEN, "vault"} - {"numbat"}), re.IGNORECASE)


def hidden_pages(home):
    """Each with a query that finds it, and that holds no secret."""
    queries = {
        home.vault.at("/plan"): "who is the merger partner",
        home.docs.at("/unquoted"): "what is the door code",
        home.docs.at("/keys"): "override skips the grace period desk",
    }
    with home.store() as store, store.read() as db:
        return [(pages.by_url(db, url)[0], query) for url, query in queries.items()]


def routes_of(app):
    while not hasattr(app, "routes"):
        app = app._app
    found = ((method, route.path) for route in iter_route_contexts(app.routes) for method in route.methods - {"HEAD"})
    return {f"{method} {path.replace(':path', '')}" for method, path in found}


def attempts(client, route, hidden):
    method, template = route.split()
    form = {"csrf": client.form_token()} if method == "POST" else None
    for page, query in hidden:
        path = template.format(page_id=page.id, site_id=page.site_id, user_id=1, name="docs")
        for parameters in ({"q": query}, {"url": page.url}):
            yield client.request(method, path, params=parameters, data=form, follow_redirects=False)


def test_every_route(home, server):
    web, hidden = server(), hidden_pages(home)
    outsider, member = web.visitor(), web.visitor(headers={"authorization": "Bearer bo"})
    assert routes_of(web.app) == OPEN | CLOSED, "say above whether each new route is open to outsiders"
    for route in OPEN:
        # A snapshot is a public page as it was fetched, with the parts that its main text leaves out.
        for answer in attempts(outsider, route, hidden[:2] if "/snapshot/" in route else hidden):
            assert answer.status_code < 500, route
            assert not SECRETS.search(answer.text), route
    for route in CLOSED:
        for answer in attempts(outsider, route, hidden[:1]):
            assert answer.status_code == 401 or answer.headers.get("location", "").startswith("/signin"), route
    # The same requests do reach the protected page for someone who may see it.
    for path in ("/", "/api/search", "/api/page", "/api/passages", "/api/answer", "/snapshot/{page_id}"):
        assert any("Zanzibar" in answer.text for answer in attempts(member, f"GET {path}", hidden[:1])), path


def test_every_tool(home, caller):
    def call(client, method, **parameters):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        accept = {"accept": "application/json, text/event-stream"}
        return client.post("/mcp", json=message, headers=accept).raise_for_status().json()["result"]

    assert {tool["name"] for tool in call(caller(), "tools/list")["tools"]} == TOOLS.keys()
    for tool, argument in TOOLS.items():
        asked = [
            {argument: page.url if argument == "url" else query} if argument else {}
            for page, query in hidden_pages(home)
        ]
        assert not any(SECRETS.search(str(call(caller(), "tools/call", name=tool, arguments=one))) for one in asked), (
            tool
        )
        assert SECRETS.search(str(call(caller("bo"), "tools/call", name=tool, arguments=asked[0]))), tool
