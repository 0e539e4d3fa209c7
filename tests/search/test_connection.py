"""Talking to a cluster that is down, busy or guarded. A little website plays the cluster."""

import base64
import json
import logging

import pytest

from engine.config import Settings
from engine.errors import BadInput, Unavailable
from engine.index.cluster import connection
from engine.index.cluster.connection import Connection
from engine.index.cluster.writer import ClusterWriter
from tests.operate.obstacles import nowhere  # noqa: F401
from tests.search.shelf import page
from tests.support.certificates import private_ca
from tests.support.installation import Installation
from tests.support.website import Reply

SECRET = "hunter2"


def answer(body, status=200):
    return Reply(json.dumps(body), status, {"Content-Type": "application/json"})


def connect(url, **values):
    return Connection(Settings(home=".", elasticsearch_url=url, **{f"elasticsearch_{k}": v for k, v in values.items()}))


def ids_in(seen):
    lines = [json.loads(line) for line in seen.body.splitlines()]
    return [(action, int(line[action]["_id"])) for line in lines for action in ("index", "delete") if action in line]


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(connection, "BACKOFF_SECONDS", (0, 0))


def test_credentials_are_sent_and_never_shown(website, caplog):
    caplog.set_level(logging.DEBUG)
    node = website({"*": lambda seen: Reply(f"Denied: {seen.headers['Authorization']}", 401)})
    basic = base64.b64encode(f"me:{SECRET}".encode()).decode()
    for guarded in (
        connect(node.url.replace("://", f"://me:{SECRET}@")),
        connect(node.url, user="me", password=SECRET),
        connect(node.url, api_key=SECRET),
    ):
        with pytest.raises(Unavailable, match="other credentials") as error:
            guarded.read("GET", "/")
        assert not any(secret in f"{error.value} {guarded.location} {caplog.text}" for secret in (SECRET, basic))
    assert [seen.headers["Authorization"] for seen in node.requests] == [f"Basic {basic}"] * 2 + [f"ApiKey {SECRET}"]


@pytest.mark.parametrize(
    "url", [f"ftp://me:{SECRET}@host", f"http://me:1/{SECRET}@host", f"http://me:{SECRET},x@h", ","]
)
def test_a_malformed_url_is_refused_without_repeating_it(url):
    with pytest.raises(BadInput, match="should look like") as error:
        connect(url)
    assert SECRET not in str(error.value)


def test_a_private_certificate_authority(website, tmp_path):
    authority, context = private_ca(tmp_path)
    node = website({"/": answer({"ok": True})}, tls=context)
    assert connect(node.url, ca=authority).read("GET", "/") == {"ok": True}
    with pytest.raises(Unavailable, match="ORBWEAVE_ELASTICSEARCH_CA"):
        connect(node.url).read("GET", "/")


def test_requests_fail_over_to_a_node_that_is_up(website, nowhere):  # noqa: F811
    up = website({"/": answer({"ok": True})})
    nodes = connect(f"{nowhere}, {up.url}")
    assert [nodes.write("GET", "/") for _ in range(4)] == [{"ok": True}] * 4


def test_an_outage_or_another_kind_of_server_gets_a_short_message(website, nowhere, tmp_path):  # noqa: F811
    node = website({"/": "<h1>Welcome</h1>"})
    for target in ("/", "/orbweave"):
        with pytest.raises(Unavailable, match="doesn't answer as"):
            connect(node.url).read("GET", target)
    stderr = Installation(tmp_path, ORBWEAVE_ELASTICSEARCH_URL=nowhere).run("search", "x", ok=False).stderr
    assert stderr == f"orbweave: Can't reach the cluster at {nowhere}: connection refused.\n"


def test_every_item_of_a_bulk_answer_is_read_and_busy_ones_are_sent_again(website, no_waiting):
    def item(status, action="index"):
        return {
            action: {"status": status} | ({"error": {"type": "trouble", "reason": status}} if status >= 400 else {})
        }

    answers = [
        answer({}, 429),
        answer({"items": [item(201), item(429), item(400)]}),
        answer({"items": [item(201)]}),
        answer({"items": [item(200, "delete")]}),
    ]
    node = website({"*": lambda seen: answers.pop(0)})
    writer = ClusterWriter(connect(node.url), "orbweave")
    assert writer.write([page("p", id=n) for n in (1, 2, 3)], []) == {3: "trouble: 400"}
    assert [ids_in(seen) for seen in node.requests[2:]] == [[("index", 2)], [("delete", 3)]]
    for status, message in ((429, "too busy"), (403, "trouble: 403")):
        node.pages["*"] = answer({"items": [item(status)]})
        with pytest.raises(Unavailable, match=message):
            writer.write([page("p")], [])


def test_a_bulk_request_that_is_too_large_is_halved(website):
    def bulk(seen):
        items = [{action: {"status": 200}} for action, _ in ids_in(seen)]
        return Reply("", 413) if len(seen.body) > 5000 else answer({"items": items})

    writer = ClusterWriter(connect(website({"*": bulk}).url), "orbweave")
    assert list(writer.write([page("p", "x" * 9000 * (n == 2), id=n) for n in range(9)], [])) == [2]
