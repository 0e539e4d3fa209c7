"""Signing in through a form. One job crawls all of these sites, so the failures of some must spare the others."""

from types import SimpleNamespace
from urllib.parse import quote_plus

import pytest

from engine.model import Reason
from tests.logins.portal import BY_FORM, PASSWORD, Portal, chapters, files_holding, last_run, register
from tests.support.installation import Installation
from tests.support.website import Reply, Website, redirect

pytestmark = pytest.mark.needs("chromium")  # two of the sites are apps

REFUSALS = ["redirect", "form", "notice", 401, 403]
BOX = '<form method="post"><input name="user"><input type="password" name="password"></form>'
ODD_PAGES = {
    "/robots.txt": "User-agent: *\nDisallow: /login\nDisallow: /session",
    "/": """<a href="/menu">a</a> <a href="/password">b</a> <a href="/login">c</a> <a href="/moved">d</a>
        <a href="/wiki/Special:UserLogout">e</a> <a href="/bye">⏻ Sign out (ann)</a> <a href="/leave">退出登录</a>"""
    + "".join(f'<a href="/admin/{number}">f</a>' for number in range(12)),
    "/menu": f"<title>Canteen</title><p>Lentil soup.</p><div>{BOX}</div>",
    "/password": '<h1>Change your password</h1><form><input type="password" name="old"><input type="password"></form>',
    "/moved": redirect("/logout?from=/moved", 302),
    **{f"/admin/{number}": Reply("Administrators only", 401) for number in range(12)},
}
APP = """<div id="app"></div><script>
fetch("/api" + location.hash.slice(1)).then((answer) => answer.text()).then((html) => { app.innerHTML = html; });
</script>"""
APP_PAGES = {
    "/": APP,
    "/api": '<a href="#/a">more</a> <a href="#/b">more</a>',
    "/api/a": "pulsar a",
    "/api/b": "pulsar b",
}


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    stranger = Website({"*": Portal({})})
    portals = {str(refusal): Portal(chapters(30), refusal, lifetime=20) for refusal in REFUSALS} | {
        "odd": Portal(ODD_PAGES),
        "half-public": Portal(
            chapters(30) | {"/": chapters(30)["/"] + '<a href="/login">Staff</a>'}, "form", 20, ["/"]
        ),
        "app": Portal(APP_PAGES, 401, lifetime=2, public=["/"]),
        "app-403": Portal(APP_PAGES, 403, lifetime=2, public=["/"]),
        "elsewhere": Portal(chapters(3), 401),
        "wrong": Portal(chapters(3)),
        "unset": Portal(chapters(3)),
        "astray": Portal(chapters(3), action=stranger.at("/session")),
        "sent-away": Portal({"/": redirect(stranger.at("/login"), 302)}, public=["/"]),
    }
    served = {name: Website({"*": portal}) for name, portal in portals.items()}
    options = {name: {"url": site.url, **BY_FORM} for name, site in served.items()}
    for name in ("401", "403", "app", "app-403"):
        options[name]["login_url"] = served[name].at("/login")
    served["entrance"] = Website({"*": portals["elsewhere"]})
    options["elsewhere"]["login_url"] = served["entrance"].at("/login")
    options["sent-away"]["hosts"] = f"127.0.0.1:{stranger.port}"
    options["wrong"]["auth_secret_env"], options["unset"]["auth_secret_env"] = "OLD_PASSWORD", "NO_PASSWORD"
    orbweave = Installation(tmp_path_factory.mktemp("home"), PORTAL_PASSWORD=PASSWORD, OLD_PASSWORD="hunter2")
    register(orbweave, **options)
    log = orbweave.crawl(None, "-L", "DEBUG", "-O", orbweave.home / "feed.jsonl", ok=False).stderr
    yield SimpleNamespace(orbweave=orbweave, portals=portals, served=served, stranger=stranger, log=log)
    for site in (stranger, *served.values()):
        site.stop()


@pytest.mark.parametrize("name", [*map(str, REFUSALS), "half-public"])
def test_a_lapsed_session_is_renewed_once_for_all_waiting_pages(job, name):
    assert len(job.orbweave.paths("nebula", site=name)) == 30
    assert job.portals[name].posts == 2
    assert last_run(job.orbweave, name).ending == "finished"


@pytest.mark.parametrize("name", ["app", "app-403"])
def test_a_lapse_that_only_a_script_meets_is_noticed(job, name):
    assert sorted(job.orbweave.paths("pulsar", site=name)) == ["/#/a", "/#/b"]
    assert job.portals[name].posts == 2


def test_the_form_may_be_on_a_host_of_its_own(job):
    assert len(job.orbweave.paths("nebula", site="elsewhere")) == 3


def test_the_form_is_never_a_page(job):
    assert job.orbweave.paths("observatory") == job.orbweave.paths('"time is up"') == []


def test_pages_that_merely_hold_a_password_field_are_pages(job):
    assert job.orbweave.paths("lentil") == ["/menu"]
    assert job.orbweave.paths("change password") == ["/password"]


def test_pages_that_are_closed_to_this_user_cost_no_sign_in(job):
    assert job.orbweave.why(job.served["odd"].at("/admin/3")).reason == Reason.LOGIN_FAILED
    assert job.portals["odd"].posts == 1
    assert last_run(job.orbweave, "odd").ending == "finished"


@pytest.mark.parametrize("path", ["/wiki/Special:UserLogout", "/bye", "/leave", "/logout?from=/moved", "/login"])
def test_links_for_signing_out_or_in_are_not_followed(job, path):
    assert path not in job.served["odd"].fetched()
    assert job.orbweave.why(job.served["odd"].at(path)).reason == Reason.SIGN_OUT


@pytest.mark.parametrize(
    ("name", "posts", "message"),
    [
        ("wrong", 1, "the sign-in as ann was refused"),
        ("unset", 0, "the variable NO_PASSWORD, which should hold its password, is not set"),
        ("astray", 0, "would send the password to"),
        ("sent-away", 0, "would send the password to"),
    ],
)
def test_a_failed_sign_in_ends_its_site_at_once_and_says_why(job, name, posts, message):
    run = last_run(job.orbweave, name)
    assert run.ending == "failed"
    assert message in run.message
    assert run.message in job.log
    assert job.portals[name].posts == posts
    assert job.orbweave.paths(site=name) == []


def test_secrets_reach_no_other_origin_no_file_and_no_log(job):
    assert [seen.method for seen in job.stranger.requests] == ["GET"]
    for secret in (PASSWORD, quote_plus(PASSWORD), "hunter2", *job.portals["redirect"].sessions):
        assert secret not in job.log
        assert files_holding(job.orbweave.home, secret) == []


def test_a_password_that_stops_working_overwrites_nothing(website, orbweave):
    portal = Portal(chapters(8), "form")
    site = website({"*": portal})
    orbweave.variables["PORTAL_PASSWORD"] = PASSWORD
    orbweave.crawl(site, **BY_FORM)

    def change_the_password(seen):
        portal.sessions.clear()
        site.pages["/session"] = lambda seen: portal(type(seen)(**vars(seen) | {"body": b""}))
        return portal(seen)

    site.pages["/4"] = change_the_password
    assert "the sign-in as ann was refused" in orbweave.crawl(site, ok=False).stderr
    assert portal.posts == 3
    assert len(orbweave.paths("nebula")) == 8
