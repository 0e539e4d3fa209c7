import re
import socket
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings, strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.support.installation import PROJECT


def test_the_api_gives_what_the_command_line_prints(web, copied):
    printed = copied.json("search", "tea", "--site", "garden", "--sort", "date", "--limit", "3", "--page", "2")
    served = web.visitor().get("/api/search?q=tea&site=garden&sort=date&limit=3&page=2").json()
    assert len(served["hits"]) == 3
    assert served | {"took_ms": 0} == printed | {"took_ms": 0}


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ({"q": "tea " * 200}, "500"),
        ({"page": "0"}, "page"),
        ({"page": "two"}, "page"),
        ({"page": "9999"}, "page"),
        ({"sort": "size"}, "Unknown sort 'size'"),
        ({"similar": "9" * 30}, "similar"),
    ],
)
def test_bad_input_is_refused_with_its_cause(web, parameters, named):
    visitor = web.visitor()
    answer = visitor.get("/api/search", params=parameters)
    assert answer.status_code == visitor.get("/", params=parameters).status_code == 400
    assert named in answer.json()["error"]
    assert named in visitor.texts("/", ".lead", **parameters)[0]


def test_a_cluster_that_is_down_gives_503_and_no_address(configured):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        visitor = configured(elasticsearch_url=f"http://127.0.0.1:{silent.getsockname()[1]}").visitor()
        answers = [visitor.get(path) for path in ("/?q=tea", "/api/search?q=tea", "/healthz")]
    assert [answer.status_code for answer in answers] == [503] * 3
    assert "<h1>Search is unavailable</h1>" in answers[0].text
    assert not any("127.0.0.1" in answer.text for answer in answers)


def test_a_broken_store_gives_503_also_to_a_user(web, copied):
    visitor = web.visitor("bo")
    web.store.close()
    (copied.home / "store.sqlite").write_bytes(b"not a database" * 1000)
    assert [visitor.get(path).status_code for path in ("/", "/api/search", "/admin", "/healthz")] == [503] * 4


def test_searching_and_clicking_go_on_while_a_crawl_holds_the_write_lock(web, copied):
    visitor = web.visitor("bo")
    with closing(sqlite3.connect(copied.home / "store.sqlite")) as crawl:
        crawl.execute("BEGIN IMMEDIATE")
        hit = visitor.hits("oolong")[0]
        assert visitor.post(f"/api/click?id={hit['id']}&position=1").status_code == 204
        assert visitor.texts("/?q=oolong", ".hit h2")[0] == "Oolong tea"
    assert (len(web.rows("searches")), len(web.rows("clicks"))) == (2, 1)


def test_the_address_bar_can_search_and_complete(web):
    visitor = web.visitor()
    description = ElementTree.fromstring(
        visitor.get(visitor.page("/").css_first("link[rel=search]").attrs["href"]).text
    )
    search, complete = (url.get("template") for url in description.iterfind("{*}Url"))
    assert visitor.texts(search.format(searchTerms="oolong"), ".hit h2")[0] == "Oolong tea"
    assert visitor.get(complete.format(searchTerms="ool")).json() == ["ool", ["Oolong tea", "oolong"]]


def test_health_and_metrics(web):
    visitor = web.visitor()
    visitor.hits("tea")
    assert visitor.get("/healthz").json()["ok"] is True
    assert re.search(r'outcome="hits"\} [1-9]', visitor.get("/metrics").text)


def test_the_manual_names_every_parameter_field_and_setting(web):
    document = web.visitor().get("/openapi.json").json()
    operations = [operation for methods in document["paths"].values() for operation in methods.values()]
    names = {parameter["name"] for operation in operations for parameter in operation.get("parameters", ())}
    names |= {name for schema in document["components"]["schemas"].values() for name in schema.get("properties", ())}
    pages = ("api", "programs", "answers", "write-api")
    manual = "".join((PROJECT / f"docs/{page}.md").read_text("utf-8") for page in pages)
    assert [name for name in [*names, *document["paths"]] if not re.search(rf"[` ]{name}`", manual)] == []
    serving = (PROJECT / "engine/config.py").read_text("utf-8").partition("# Serving.")[2].partition("\n\n")[0]
    manual += (PROJECT / "docs/web.md").read_text("utf-8")
    assert [name for name in re.findall(r"\n    (\w+):", serving) if f"ORBWEAVE_{name.upper()}" not in manual] == []


def test_the_manuals_requests_work(web):
    examples = re.findall(r"curl .*'http://127.0.0.1:8080(.*)'", (PROJECT / "docs/api.md").read_text("utf-8"))
    assert {web.visitor().get(path).status_code for path in examples} == {200}


@pytest.mark.parametrize("path", ["/api/search", "/api/complete", "/api/click", "/api/return"])
def test_no_request_makes_the_api_fail(configured, path):
    [operation] = schemathesis.openapi.from_asgi("/openapi.json", configured(loopback=False).app)[path].values()

    @given(strategies.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode))
    @settings(max_examples=100 if path == "/api/search" else 25, suppress_health_check=list(HealthCheck))
    def check(case):
        case.call_and_validate(checks=[not_a_server_error, status_code_conformance, response_schema_conformance])

    check()
