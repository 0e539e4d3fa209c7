"""Less plain forms, and lapses that show neither an error nor a form. One job crawls all of these sites, twice."""

from types import SimpleNamespace
from urllib.parse import parse_qs

import pytest

from tests.logins.portal import BY_FORM, FORM, PASSWORD, Portal, chapters, last_run, register
from tests.support.installation import Installation
from tests.support.website import Reply, Website, links, redirect

MENU = f'<nav>{links("/0", "/1", "/2", "/3")} <a href="/login" rel="nofollow">Log in</a></nav>'
REFUSALS = {
    "home": lambda path: f"<h1>Welcome</h1>{MENU}" if path == "/" else redirect("/", 302),
    "demand": lambda path: f'<meta name="robots" content="noindex">{MENU}<p>Please log in to view other pages.',
    "teaser": lambda path: f"{MENU}<h1>Chapter {path[1:]}</h1><p>It begins with a look at the sky.",
    "missing": lambda path: Reply("Nothing here", 404),
}
FORMS = {
    "no-autofill": FORM.replace('type="password"', 'type="password" autocomplete="new-password"').replace(
        'name="tenant"', 'name="tenant" type="hidden"'
    ),
    "in-a-table": FORM.replace("<form method", "<table><form method").replace('"{action}">', '"{action}"><tr><td>'),
}
FIRST_STEP = """<title>Sign in</title><form method="post" action="/news"><input name="mail"><button>Subscribe</button>
</form><form method="post" action="/who"><input name="identifier"><button>Next</button></form>"""
GATES = {
    "second-factor": '<form method="post"><input name="code" autocomplete="one-time-code"></form>',
    "expired": '<h1>Your password has expired</h1><form><input type="password"><input type="password"></form>',
}


def in_two_steps(portal):
    def answer(seen):
        if seen.path == "/who":
            return redirect("/login/password", 303) if parse_qs(seen.body) == {b"identifier": [b"ann"]} else FIRST_STEP
        return FIRST_STEP if seen.path == "/login" else portal(seen)

    return answer


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    portals = {name: Portal(chapters(30), refusal, lifetime=24) for name, refusal in REFUSALS.items()}
    portals |= {name: Portal(chapters(30), lifetime=24, form=form) for name, form in FORMS.items()}
    portals["two-steps"] = Portal(chapters(30), lambda path: FIRST_STEP, lifetime=24)
    way_out = '<a href="/login?action=logout">Leave</a>'
    portals["short"] = Portal({path: page + way_out for path, page in chapters(30).items()}, lifetime=24)
    portals |= {name: Portal(chapters(3)) for name in GATES}
    served = {name: Website({"*": portal}) for name, portal in portals.items()}
    served["two-steps"].pages["*"] = in_two_steps(portals["two-steps"])
    orbweave = Installation(tmp_path_factory.mktemp("home"), PORTAL_PASSWORD=PASSWORD)
    options = {name: {"url": site.url, "login_url": site.at("/login"), **BY_FORM} for name, site in served.items()}
    ids = register(orbweave, **options)
    orbweave.crawl()
    first = {name: len(orbweave.paths("nebula", site=name)) for name in served}

    for name, gate in GATES.items():
        portals[name].pages = dict.fromkeys(portals[name].pages, redirect("/check", 302)) | {"/check": gate}
    orbweave.travel(days=100)
    orbweave.crawl(due=",".join(map(str, ids)), ok=False)
    yield SimpleNamespace(orbweave=orbweave, portals=portals, served=served, first=first)
    for site in served.values():
        site.stop()


@pytest.mark.parametrize("name", [*REFUSALS, *FORMS, "two-steps", "short"])
def test_each_crawl_outlives_a_lapse_with_every_page(job, name):
    assert job.first[name] == len(job.orbweave.paths("nebula", site=name)) == 30
    assert job.portals[name].posts == 4
    assert last_run(job.orbweave, name).ending == "finished"


def test_the_name_goes_to_no_other_form(job):
    assert {seen.path for seen in job.served["two-steps"].requests if seen.method == "POST"} == {"/who", "/session"}


@pytest.mark.parametrize(("name", "message"), [("second-factor", "a second factor"), ("expired", "has to be changed")])
def test_a_sign_in_that_wants_more_than_the_password_ends_its_site(job, name, message):
    assert message in last_run(job.orbweave, name).message
    assert len(job.orbweave.paths("nebula", site=name)) == 3
