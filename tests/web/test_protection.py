"""Protected pages, and who may talk to the server at all."""

import socket
import time

import pytest

from engine.crawl.admission import Admission
from engine.crawl.recording import Recording, SiteRun
from engine.errors import BadInput
from engine.model import Failed, Reason, Visit
from engine.operate import site_changes
from engine.store.crawl import pages, sites, snapshots


def test_an_outsider_finds_no_trace_of_a_protected_site(web):
    bo = web.visitor("bo")
    page, image = bo.hits("zanzibar")[0], bo.hits("zanzibar", filetype="image")[0]
    by_id = [f"/snapshot/{page['id']}", f"/thumbnail/{image['id']}"]
    telling = ["/", "/?q=tea", "/?q=zanzibr", "/?filetype=image", f"/?similar={page['id']}", "/api/complete?q=zan"]
    telling += ["/api/search?q=tea&facets=true"]

    def tells(visitor, path):
        return any(word in visitor.get(path).text.lower() for word in ("vault", "zanzibar"))

    assert [bo.get(path).status_code for path in by_id] == [200, 200]
    assert all(tells(bo, path) for path in telling)
    for outsider in (web.visitor(), web.visitor("cy"), web.visitor("ada")):
        assert [path for path in [*telling, *by_id, "/metrics", "/healthz"] if tells(outsider, path)] == []
        assert [outsider.get(path).status_code for path in by_id] == [404, 404]
        assert outsider.post(f"/api/click?id={page['id']}&position=1").status_code == 204
    assert web.rows("clicks") == []


def test_a_site_that_becomes_protected_is_hidden_at_once(web):
    visitor = web.visitor()
    [hit] = visitor.hits("roasted")
    site_changes.change(web.store, "garden", {"groups": "board"})
    assert visitor.hits("roasted") == []
    assert visitor.get(f"/snapshot/{hit['id']}").status_code == 404


def test_only_an_administrator_gets_explanations(web):
    assert web.visitor("bo").get("/api/search?q=tea&explain=true").status_code == 403
    assert web.visitor("ada").hits("tea", explain=True)[0]["explanation"]["site_weight"] == 1


@pytest.mark.parametrize(
    ("settings", "host", "status"),
    [
        ({}, "localhost:8080", 200),
        ({}, "[::1]:8080", 200),
        ({}, "rebound.example:8080", 421),
        ({}, "127.0.0.1.rebound.example", 421),
        ({"allowed_hosts": "Search.example, b.example"}, "search.example:443", 200),
        ({}, "search.local", 421),
        ({"loopback": False}, "rebound.example", 421),
        ({"loopback": False}, "rebound.example.", 421),
        ({"loopback": False}, "192.0.2.7:8080", 200),
        ({"loopback": False}, "search:8080", 200),
        ({"loopback": False}, "search.office.internal", 200),
        ({"loopback": False, "allowed_hosts": "*"}, "search.example", 200),
        ({"loopback": False, "allowed_hosts": "search.example"}, "rebound.example", 421),
    ],
)
def test_host_names(configured, settings, host, status):
    assert configured(**settings).visitor().get("/api/search", headers={"host": host}).status_code == status


def test_beyond_loopback_the_machines_own_name_is_answered(configured, monkeypatch):
    monkeypatch.setattr(socket, "getfqdn", lambda: "Box.example.org")
    assert configured(loopback=False).visitor().get("/", headers={"host": "box.example.org"}).status_code == 200


def test_a_locked_image_has_no_thumbnail(web):
    bo = web.visitor("bo")
    image_id = bo.hits("zanzibar", filetype="image")[0]["id"]
    assert bo.get(f"/thumbnail/{image_id}").status_code == 200
    with web.store.write() as db:
        image = pages.get(db, image_id)
        run = SiteRun(Admission(sites.get(db, image.site_id)), time.time())
        Recording(db, {image.site_id: run}).record([Visit(image, Failed(Reason.HTTP_ERROR), time.time(), 401)])
        assert snapshots.get(db, image_id).document.thumbnail
    assert bo.get(f"/thumbnail/{image_id}").status_code == 404


def test_which_origins_may_read_the_api(configured):
    web = configured(embed_origins="https://blog.example")
    site_changes.change(web.store, "garden", {"url": "https://docs.example/"}, yes=True)
    origins = ["http://localhost:3000", "https://blog.example", "https://docs.example", "https://other.example", "null"]
    answers = [web.visitor().get("/api/search", headers={"origin": origin}) for origin in origins]
    assert [answer.headers.get("access-control-allow-origin") for answer in answers] == [*origins[:3], None, None]


def test_another_origin_never_gets_the_users_pages(web):
    answer = web.visitor("bo").get("/api/search?q=zanzibar", headers={"origin": "http://localhost:3000"})
    assert answer.json()["total"] == 0


def test_a_proxy_names_the_user_only_where_it_is_trusted(configured):
    headers = {"x-user": "Bo"}
    assert configured(trusted_proxies="127.0.0.2").visitor(address="127.0.0.2", headers=headers).hits("zanzibar") == []
    web = configured(trusted_proxies="127.0.0.2", proxy_user_header="X-User", proxy_groups_header="X-Groups")
    assert web.visitor(headers=headers | {"x-forwarded-for": "127.0.0.2"}).hits("zanzibar") == []
    assert web.visitor(address="127.0.0.2", headers=headers).hits("zanzibar")
    guest = web.visitor(address="127.0.0.2", headers={"x-user": "guest", "x-groups": "a, board"})
    assert guest.hits("zanzibar")
    assert guest.get("/admin").status_code == 403
    with pytest.raises(BadInput, match="needs trusted_proxies"):
        configured(proxy_user_header="X-User")


def test_the_session_cookie_is_secure_behind_a_tls_proxy(configured):
    visitor = configured(trusted_proxies="127.0.0.0/8").visitor()
    fields = {"csrf": visitor.form_token(), "name": "bo", "password": "correct horse"}
    answer = visitor.post("/signin", data=fields, headers={"x-forwarded-proto": "https"}, follow_redirects=False)
    assert {"Secure", "HttpOnly", "SameSite=lax"} <= set(answer.headers["set-cookie"].split("; "))
