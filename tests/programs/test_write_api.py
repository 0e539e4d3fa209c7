"""Managing sites with a token, and what each kind of token may not do."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings, strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from engine.operate.web_site_changes import OF_A_NEW_SITE
from engine.store.crawl import sites
from tests.web.library import page

JSON = {"content-type": "application/json"}


@pytest.fixture
def crawls(monkeypatch):
    """The names of the sites whose crawl was asked for. None is started, so no made-up URL is fetched."""
    asked = []
    monkeypatch.setattr("engine.operate.scheduler.crawl_now", lambda store, site: not asked.append(site.name))
    monkeypatch.setattr("engine.operate.refresh.run_crawl", lambda settings, options: None)
    return asked


def test_a_sites_life(home, caller, crawls):
    ada, name = caller("ada"), f"127.0.0.1:{home.docs.port}/guide"
    added = ada.post("/api/sites", json={"url": home.docs.at("/guide/"), "depth": 2})
    assert (added.status_code, added.json()["name"], added.json()["options"]["depth"]) == (201, name, 2)
    assert ada.post("/api/sites", json={"url": home.docs.at("/guide/")}).status_code == 409
    options = ada.patch(f"/api/sites/{name}", json={"depth": None, "weight": 2}).json()["options"]
    assert (options["depth"], options["weight"]) == (None, 2)
    assert ada.post(f"/api/sites/{name}/crawl").json() == {"started": True}
    assert crawls == [name, name]
    assert ada.post(f"/api/sites/{name}/stop").status_code == 204
    assert ada.post(f"/api/sites/{name}/confirm").json() == {"applied": 0}
    assert [ada.delete(f"/api/sites/{name}").status_code for _ in range(2)] == [204, 404]
    assert [(site["name"], site["pages"]) for site in ada.get("/api/sites").json()["sites"]] == [
        ("docs", 7),
        ("vault", 2),
    ]
    assert ada.get("/api/why", params={"url": home.docs.at("/old-keys")}).json()["reason"] == "redirected"


def test_changes_apply_to_the_next_search(caller):
    assert caller("ada").patch("/api/sites/docs", json={"groups": ["board"]}).json()["groups"] == ["board"]
    assert (caller().hits("rotate"), len(caller("bo").hits("rotate"))) == ([], 1)


def test_a_change_that_removes_most_of_a_site_needs_a_yes(caller):
    change = {"include": ["/nothing/"]}
    assert caller("ada").patch("/api/sites/docs", json=change).status_code == 409
    assert caller("ada").patch("/api/sites/docs?yes=true", json=change).json()["options"]["include"] == ["/nothing/"]


def test_no_option_reaches_the_servers_secrets_or_files(home, caller, crawls, tmp_path):
    ada, other = caller("ada"), home.vault.at("/other/")
    refused = [
        {"hosts": "other.test"},
        {"auth": "bearer", "auth_secret_env": "HOME"},
        {"login_url": other},
        {"headers": {"X-Token": "$HOME"}},
        {"folder": str(tmp_path)},
        {"spider": "example"},
    ]
    with home.store() as store, store.read() as db:
        before = sites.every(db)
    answers = [ada.patch("/api/sites/docs", json=options) for options in [*refused, {"url": other}]]
    answers += [ada.post("/api/sites", json={"url": other, **options}) for options in refused]
    assert {(answer.status_code, "command line" in answer.text) for answer in answers} == {(400, True)}
    assert ada.post("/api/sites", json={"url": tmp_path.as_uri()}).status_code == 400
    with home.store() as store, store.read() as db:
        assert (sites.every(db), crawls) == (before, [])


def test_a_webhook_refreshes_its_own_site_only(home, caller):
    webhook, asked_before = caller("ada-refresh"), len(home.vault.requests)
    home.docs.pages["/keys"] = page("Keys", "<p>Keys are now called passkeys.</p>")
    [refreshed] = webhook.post("/api/refresh", json={"urls": [home.docs.at("/keys")]}).json()["pages"]
    assert (refreshed["fetched"], [hit["title"] for hit in caller().hits("passkeys")]) == (True, ["Keys"])
    assert webhook.post("/api/refresh", json={"urls": [home.vault.at("/plan")]}).status_code == 403
    assert len(home.vault.requests) == asked_before
    assert webhook.get("/api/sites/docs").json()["options"] == {}


@pytest.mark.parametrize(
    ("token", "statuses", "finds_the_vault"),
    [
        (None, [401, 401, 401, 401], False),
        ("bo", [403, 403, 403, 403], True),
        ("ada-search", [403, 403, 403, 403], True),
        ("ada-refresh", [403, 202, 403, 403], False),
        ("ada", [200, 202, 202, 404], True),
    ],
)
def test_what_each_token_may_do(caller, crawls, token, statuses, finds_the_vault):
    client = caller(token)
    answers = [client.get("/api/sites"), *(client.post(f"/api/sites/{name}/crawl") for name in ("docs", "vault", "x"))]
    assert [answer.status_code for answer in answers] == statuses
    assert bool(client.hits("zanzibar")) == finds_the_vault
    assert (client.get("/admin", follow_redirects=False).status_code == 200) == (token == "ada")


def test_a_token_for_a_removed_site_can_do_nothing_with_its_successor(home, caller, crawls):
    token = home.run("user", "token", "ada", "--label", "deploy", "--refresh", "vault").stdout.strip()
    assert caller(token).post("/api/sites/vault/crawl").status_code == 202
    caller("ada").delete("/api/sites/vault")
    caller("ada").post("/api/sites", json={"url": home.vault.url, "name": "vault"}).raise_for_status()
    assert caller(token).post("/api/sites/vault/crawl").status_code == 403


def test_no_request_makes_the_new_routes_fail(home, server, crawls):
    schema = schemathesis.openapi.from_asgi("/openapi.json", server(loopback=False).app)
    paths = [path for path in schema if path.split("/")[2] in ("page", "passages", "answer", "sites", "refresh", "why")]
    operations = sorted(
        (one for path in paths for one in schema[path].values()), key=lambda one: one.method == "delete"
    )
    assert len(operations) == 13
    for operation in operations:

        @given(
            strategies.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode),
            strategies.booleans(),
        )
        @settings(max_examples=12, suppress_health_check=list(HealthCheck))
        def check(case, names_a_site):
            if names_a_site and case.path_parameters:
                case.path_parameters["name"] = "docs"
            checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
            case.call_and_validate(checks=checks, headers={"authorization": "Bearer ada"})

        check()


def test_no_value_of_an_option_makes_the_api_fail(home, caller, crawls):
    """Schemathesis hardly ever guesses an option's name."""
    ada, statuses = caller("ada"), set()
    for name in OF_A_NEW_SITE:
        for value in ("[[]]", '{"a": {}}', "[7]", "1e999", "true", '"\\ud800"', '["\\u0000"]'):
            body = f'{{"url": "{home.docs.url}", "{name}": {value}}}'
            statuses.add(ada.post("/api/sites", content=body, headers=JSON).status_code)
            statuses.add(ada.patch("/api/sites/vault", content=f'{{"{name}": {value}}}', headers=JSON).status_code)
    assert statuses <= {200, 201, 400, 409}


def test_programs_are_served_under_a_base_path(server):
    client = server(base_path="/search").visitor(headers={"authorization": "Bearer ada"})
    assert client.patch("/search/api/sites/docs", json={"weight": 2}).json()["options"]["weight"] == 2
    assert "event: answer" in client.get("/search/api/answer?q=rotate a key&stream=true").text
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_sites", "arguments": {}}}
    listed = client.post("/search/mcp", json=call, headers={"accept": "application/json, text/event-stream"})
    assert "vault: " in listed.json()["result"]["content"][0]["text"]
