"""Clusters and databases as hosting services set them up. A proxy stands for those that can't be built here."""

import json
import ssl
from contextlib import closing

import httpx
import pytest

from benchmarks.servers import PgBouncer
from engine.config import Settings
from engine.index.cluster.connection import Connection
from engine.store.indexing.sync_lock import sync_lock
from tests.support.certificates import private_ca
from tests.support.installation import Installation
from tests.support.services import fresh_database
from tests.support.website import Reply, many_pages


def answer(body, status=200):
    return Reply(json.dumps(body), status, {"Content-Type": "application/json"})


def refusal(status, reason):
    return answer({"error": {"type": "illegal_argument_exception", "reason": reason}}, status)


def index_settings(request):
    """Those of a request that creates an index, and otherwise None."""
    creates = request.method == "PUT" and request.path.count("/") == 1
    return json.loads(request.body)["settings"] if creates else None


def key_for_the_indexes_alone(request):
    return refusal(403, "action [cluster:admin/script/put] is unauthorized") if "/_scripts" in request.path else None


def serverless(request):
    if "/_stats" in request.path or "/_forcemerge" in request.path:
        return refusal(410, "Request for uri exists but is not available when running in serverless mode")
    if (index_settings(request) or {}).keys() - {"analysis"}:
        return refusal(400, "Settings [index.number_of_shards] are not available when running in serverless mode")
    return None


def three_zones(request):
    settings = index_settings(request)
    if settings and "0-2" not in settings.values() and settings.get("number_of_replicas") != 2:
        return refusal(400, "expected total copies needs to be a multiple of total awareness attributes [3]")
    return None


def full_disks(request):
    return answer({"acknowledged": True, "shards_acknowledged": False}) if index_settings(request) else None


@pytest.fixture
def behind(cluster, website, tmp_path):
    """An installation on the real cluster, behind a proxy that answers some requests itself."""

    def install(service):
        def forward(request):
            headers = {"Content-Type": request.headers["Content-Type"]}
            url = cluster["ORBWEAVE_ELASTICSEARCH_URL"] + request.path
            real = httpx.request(request.method, url, content=request.body, headers=headers, timeout=120)
            return answer(real.json(), real.status_code)

        proxy = website({"*": lambda request: service(request) or forward(request)})
        return Installation(tmp_path / "home", **cluster | {"ORBWEAVE_ELASTICSEARCH_URL": proxy.url})

    return install


@pytest.mark.parametrize("service", [key_for_the_indexes_alone, serverless, three_zones])
def test_a_managed_cluster_is_filled_and_searched(behind, website, service):
    orbweave = behind(service)
    log = orbweave.crawl(website(many_pages(3))).stderr
    assert orbweave.paths("word1") == ["/p1"]
    assert ("template was not stored" in log) == (service is key_for_the_indexes_alone)


def test_a_cluster_that_cannot_take_the_index_says_why(behind):
    assert "_cluster/allocation/explain" in behind(full_disks).run("reindex", ok=False).stderr
    orbweave = behind(three_zones)
    orbweave.variables["ORBWEAVE_REPLICAS"] = "1"
    message = orbweave.run("reindex", ok=False).stderr
    assert "awareness attributes" in message and "ORBWEAVE_REPLICAS" in message


def test_a_ca_with_no_key_usage_is_trusted(website, tmp_path, monkeypatch):
    def as_in_python_3_13(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    ca, tls = private_ca(tmp_path, key_usage=False)
    server = website({"/": "hello", "/_count": answer({"count": 1})}, tls=tls)
    with closing(Connection(Settings(home=tmp_path, elasticsearch_url=server.url, elasticsearch_ca=ca))) as connection:
        assert connection.read("GET", "/_count") == {"count": 1}
    orbweave = Installation(tmp_path / "home", ORBWEAVE_CA_FILE=str(ca))
    orbweave.crawl(server)
    assert orbweave.paths("hello") == ["/"]


def test_a_database_that_is_not_in_utf8(website, tmp_path):
    with fresh_database("SQL_ASCII") as variables:
        orbweave = Installation(tmp_path / "ascii", **variables)
        orbweave.crawl(website({"/": "<meta charset=utf-8><title>茶叶</title>绿茶 thé"}))
        assert [hit.title for hit in orbweave.search("绿茶").hits] == ["茶叶"]
    with fresh_database("LATIN1") as variables:
        assert "encoding is LATIN1" in Installation(tmp_path / "latin", **variables).run("status", ok=False).stderr


@pytest.fixture
def pgbouncer(postgres, tmp_path):
    pooler = PgBouncer(tmp_path / "pgbouncer", postgres["ORBWEAVE_DATABASE_URL"])
    yield pooler.url
    pooler.stop()


@pytest.mark.needs("pgbouncer")
def test_two_crawls_at_once_through_pgbouncer(pgbouncer, website, tmp_path):
    orbweave = Installation(tmp_path / "home", ORBWEAVE_DATABASE_URL=pgbouncer)
    sites = [website({"/": f"{word} tea"}) for word in ("green", "black")]
    for crawl in [orbweave.start_crawl(site) for site in sites]:
        orbweave.finish(crawl)
    assert orbweave.search("tea").total == 2
    with orbweave.store() as store:
        for _ in range(3):
            with sync_lock(store, wait=True) as held, sync_lock(store, wait=False) as second:
                assert held.still_held() and second is None
