"""The SDK's own client, over both transports."""

import asyncio
import json
import re
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.installation import BIN, PROJECT
from tests.web.serving import serving

# What the manual tells people to paste into their clients.
CONFIGURATIONS = [
    next(iter(json.loads(block).values()))["orbweave"]
    for block in re.findall(r"```json\n(.*?)```", (PROJECT / "docs/mcp.md").read_text(), re.DOTALL)
]
[STDIO_COMMAND] = {(one["command"], *one["args"]) for one in CONFIGURATIONS if "command" in one}
[HTTP_URL] = {one["url"] for one in CONFIGURATIONS if "url" in one}


@pytest.fixture(scope="module")
def served(documented):
    with serving(documented, "--no-schedule") as process:
        yield HTTP_URL.replace("http://127.0.0.1:8080", process.url)


@asynccontextmanager
async def over_http(url, token, mode):
    async with (
        httpx2.AsyncClient(headers={"authorization": f"Bearer {token}"} if token else None, timeout=120) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


def over_stdio(installation, token, mode):
    variables = installation.environment | {"ORBWEAVE_TOKEN": token or ""}
    program, *arguments = STDIO_COMMAND
    return Client(StdioServerParameters(command=str(BIN / program), args=arguments, env=variables), mode=mode)


async def use_every_tool(connection, installation, is_member):
    async with connection as client:

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == fails, result
            return result.content[0].text

        tools = (await client.list_tools()).tools
        assert len(json.dumps([tool.model_dump(exclude_none=True) for tool in tools])) < 3500
        assert installation.docs.at("/keys#rotating") in await call("search", query="successor", site="docs")
        assert await call("search", query="successor", language="zh") == "Results: 0."
        assert "Unknown field 'colour'" in await call("search", query="key colour:red")
        assert "```sh\nacme keys rotate" in await call("passages", query="how to rotate a key")
        opening = await call("read", url=installation.docs.at("/keys"), length=100)
        assert "#revoking Revoking a key" in opening
        rest = await call("read", url=installation.docs.at("/keys"), start=int(re.search(r"start=(\d+)", opening)[1]))
        assert ("A key signs" in rest, rest.endswith("gets a letter.")) == (False, True)
        assert "sort" in await call("search", fails=True, query="key", sort="sideways")
        plan = await call("read", fails=not is_member, url=installation.vault.at("/plan"))
        found, listed = await call("search", query="merger"), await call("list_sites")
        assert ["Zanzibar" in plan, "Zanzibar" in found, "vault" in listed] == [is_member] * 3


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("token", [None, "bo"])
def test_over_http(documented, served, token, mode):
    asyncio.run(use_every_tool(over_http(served, token, mode), documented, bool(token)))


@pytest.mark.parametrize(("token", "mode"), [(None, "auto"), ("bo", "legacy")])
def test_over_stdio(documented, token, mode):
    asyncio.run(use_every_tool(over_stdio(documented, token, mode), documented, bool(token)))


def test_who_is_refused(home, caller):
    assert caller("unknown").post("/mcp", json={}).status_code == 401
    assert caller().post("/mcp", json={}, headers={"origin": "https://other.test"}).status_code == 403
    assert "Unknown user" in home.run("mcp", "--user", "nobody", ok=False).stderr
