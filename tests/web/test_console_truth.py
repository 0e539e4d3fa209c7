"""The console's numbers agree with each other, and each state has a name and a next step."""

import time
from datetime import UTC, datetime

import pytest

from engine.operate import site_changes
from engine.operate.reports.report_scope import parse_since
from engine.operate.schedule_outlook import read_outlook
from engine.options import DAY, HOUR
from engine.store.crawl import frontier, runs, sites
from engine.store.indexing import index_queue
from engine.store.scheduling import claims, heartbeats, jobs
from engine.store.users import pins
from tests.support.website import Reply
from tests.web.library import linked, page, picture
from tests.web.serving import application

GARDEN = "/admin/sites/1"
STATE = ".heading [role=status]"
OPTIONS = "form:has(.fields)"


def pretend_a_scheduler_runs(web, without_secret=()):
    with web.store.write() as db:
        heartbeats.renew(db, "scheduler", without_secret, time.time(), time.time() + HOUR)


def begin_crawl(web, ending=None):
    """What a job that claimed the garden leaves in the store when it stops, or is killed, with work left."""
    now = time.time()
    with web.store.write() as db:
        claims.compare_and_set(db, claims.Claim(1), job="job", node="here", until=now + HOUR, last_run=0)
        run_id = runs.start(db, 1, "job", now, deep=True)
        sites.update(db, 1, pass_started=now - 1)
        frontier.add_all(db, 1, 10)
        index_queue.mark_site(db, 1)
        if ending:
            runs.end(db, run_id, 1, now, ending, None)


@pytest.fixture
def started(monkeypatch):
    """The arguments of the crawl jobs that the console starts, which are not run."""
    arguments = []
    monkeypatch.setattr(
        "engine.operate.crawl_nodes.LocalNode.start", lambda _node, _job, given: arguments.append(given)
    )
    return arguments


def test_the_console_says_when_the_next_crawl_is_due_or_that_nothing_schedules(web):
    ada = web.visitor("ada")
    assert ada.texts(GARDEN, STATE) == ["Finished"]
    assert all("Nothing is scheduling" in ada.get(path).text for path in ("/admin", GARDEN))
    with web.store.write() as db:
        db.exec_driver_sql("UPDATE pages SET next_visit = 1 WHERE next_visit IS NOT NULL")
    assert ada.texts(GARDEN, STATE) == ["Overdue"]
    why = ada.texts("/admin/why", ".answer dd", url=ada.hits("oolong")[0]["url"])
    assert why[-1] == "It is due now. Nothing is scheduling"

    pretend_a_scheduler_runs(web, without_secret=[1])
    assert ada.texts(GARDEN, STATE) == ["Waiting for its secret"]
    pretend_a_scheduler_runs(web)
    assert ada.texts(GARDEN, STATE) == ["Waiting"]
    assert "Nothing is scheduling" not in ada.get("/admin").text


def test_the_console_sets_how_often_and_that_moves_the_next_crawl(web):
    ada = web.visitor("ada")
    pretend_a_scheduler_runs(web)

    def hours_until_due():
        with web.store.read() as db:
            return round((read_outlook(db, web.store.settings, time.time()).of(1).due_at - time.time()) / HOUR)

    ada.submit(GARDEN, **ada.form(GARDEN, OPTIONS) | {"min_interval": "7 days"})
    assert (hours_until_due(), ada.texts(GARDEN, ".schedule strong")) == (7 * 24, ["Next crawl in 7 d"])
    ada.submit(GARDEN, **ada.form(GARDEN, OPTIONS) | {"min_interval": "", "max_interval": "120m"})
    assert (hours_until_due(), ada.form(GARDEN, OPTIONS)["max_interval"]) == (2, "2h")


def test_a_killed_crawl_is_interrupted_and_can_be_resumed_at_once(web, started):
    ada = web.visitor("ada")
    begin_crawl(web)
    assert ada.texts(GARDEN, f"{STATE}, .heading button") == ["Interrupted", "Resume garden", "Start over"]
    assert ada.submit(f"{GARDEN}/crawl").headers["location"] == GARDEN
    assert (started, ada.texts(GARDEN, STATE)) == ([{"recheck": "1"}], ["Starting"])
    with web.store.write() as db:
        jobs.register(db, "next", time.time(), time.time() + HOUR)
        runs.start(db, 1, "next", time.time(), deep=True)
    assert ada.texts(GARDEN, STATE) == ["Resuming"]


def test_a_stopped_crawl_can_be_started_over(web, started):
    ada = web.visitor("ada")
    begin_crawl(web, "stopped")
    assert ada.texts(GARDEN, f"{STATE}, .next-step") == ["Stopped", "Press Resume to go on where it stopped."]
    ada.submit(f"{GARDEN}/crawl", start_over="yes")
    with web.store.read() as db:
        assert (len(started), sites.get(db, 1).pass_started) == (1, None)


def test_crawl_now_leaves_a_site_to_the_scheduler_that_has_its_secret(web, started):
    ada = web.visitor("ada")
    site_changes.change(web.store, "garden", {"auth": "bearer", "auth_secret_env": "GARDEN_TOKEN"})
    assert "garden needs GARDEN_TOKEN" in ada.submit(f"{GARDEN}/crawl").text
    pretend_a_scheduler_runs(web)
    assert ada.submit(f"{GARDEN}/crawl").status_code == 303
    assert (started, ada.texts(GARDEN, STATE)) == ([], ["Waiting"])


def test_a_site_that_refuses_the_crawler_is_blocked_and_shows_no_pictures(copied, website):
    head = '<meta property="og:image" content="/lamp.png">'
    lamps = {f"/{n}": page(f"Lamp {n}", f"<p>Lantern number {n}</p>", head) for n in range(12)}
    site = website(linked("Shop", lamps) | {"/lamp.png": picture()})
    copied.crawl(site, name="shop")
    with application(copied.store()) as web:
        ada = web.visitor("ada")
        shown = f"/picture/{ada.hits('lantern')[0]['id']}"
        assert ada.get(shown).status_code == 200
        site.pages = {"*": Reply("Forbidden", 403)}
        copied.run("crawl", "shop", ok=False)
        state, next_step = ada.texts("/admin/sites/4", f"{STATE}, .next-step")
        assert (state, "turns the crawler away" in next_step) == ("Blocked", True)
        assert ada.hits("lantern") and ada.get(shown).status_code == 404


def test_confirmed_removals_and_an_edit_show_everywhere(copied, website):
    site = website(linked("Shop", {f"/{n}": page(f"Lamp {n}", f"<p>Lantern number {n}</p>") for n in range(12)}))
    copied.crawl(site, name="shop")
    site.pages = {"/": site.pages["/"] + "<p>Closing down"}
    copied.crawl(site, ok=None)
    with application(copied.store()) as web:
        ada, shop = web.visitor("ada"), "/admin/sites/4"
        assert "12 held" in ada.texts("/admin", ".badge")
        assert "changed after you opened" in ada.submit(f"{shop}/confirm", shown_held="other changes").text
        assert len(ada.hits("lantern", limit=20)) == 12
        ada.submit(f"{shop}/confirm", **ada.form(shop, ".held form"))
        assert ada.hits("lantern") == []
        assert ada.texts(shop, ".figures div:first-child dd, .chart.pages strong") == ["1", "1"]
        assert ada.texts(shop, "tbody tr:first-child .number")[1:5] == ["13", "0", "1", "12"]

        cells = ada.texts("/admin/reports/changes?site=shop", "tbody td")
        assert (cells.count("changed"), cells.count("removed"), cells.count("added")) == (1, 12, 0)
        shown_time = cells[cells.index("changed") + 1]
        assert "changed" in ada.texts("/admin/reports/changes", "tbody td", site="shop", since=shown_time)
        refused = ada.get("/admin/reports/changes?since=soon")
        assert "as a time" in refused.text and ada.form(refused, ".filters")["since"] == "soon"


@pytest.mark.parametrize(
    "typed",
    ["7 days", "1 week ago", "168 H", "7 天", "24 Jan 2026", "24 Jan 2026 00:00 UTC", "2026年1月24日 00:00 UTC"],
)
def test_since_takes_what_people_type_and_what_the_console_shows(typed):
    now = datetime(2026, 1, 31, tzinfo=UTC).timestamp()
    assert parse_since(typed, now) == now - 7 * DAY


def test_pins_say_when_they_do_nothing_and_leave_with_their_site(web, crawled):
    ada, form = web.visitor("ada"), {"q": "tea", "url": crawled.garden.at("/nowhere"), "starts": "2020-01-01"}
    for wrong in ("0", "much"):
        kept = ada.form(ada.submit("/admin/ranking/pin", **form, boost=wrong), "form.card")
        assert (kept["url"], kept["boost"], kept["starts"]) == (form["url"], wrong, "2020-01-01")
    after = ada.submit("/admin/ranking/pin", **form).headers["location"]
    assert "no effect" in ada.texts(after, ".notice")[0] and ada.texts(after, "td .badge") == ["Not in the results"]
    for url in (crawled.garden.at("/oolong"), crawled.vault.at("/plan")):
        ada.submit("/admin/ranking/pin", q="tea", url=url)
    ada.submit(f"{GARDEN}/remove", sure="on")
    with web.store.read() as db:
        assert [pin.url for pin in pins.every(db)] == [crawled.vault.at("/plan")]


def test_a_protected_sites_page_says_who_finds_it_and_lists_its_pages(web):
    ada = web.visitor("ada")
    site_changes.change(web.store, "vault", {"groups": "Board, typo"})
    assert ada.texts("/admin/sites/2", ".audience li") == ["board bo", "typo No members Add some"]
    browse = ada.page("/admin/sites/2").css_first(".heading .actions > a").attrs["href"]
    assert ada.texts(browse, "td:first-child")[:2] == ["Vault", "Zanzibar tea merger"]
    assert "Everyone" in ada.texts(GARDEN, ".audience p")[0]


def test_why_follows_the_current_options(copied, website):
    def chain(name, to):
        return page(name, f'<p>The {name} link of a chain. <a href="{to}">on</a>')

    def twin(path):
        return page("Twin", "<p>Twins say the very same words as each other.", f'<link rel="canonical" href="{path}">')

    pages = {"/1": chain("first", "/2"), "/twin": twin("/twin"), "/twin-too": twin("/twin-too")}
    site = website(linked("Chain", pages) | {"/2": chain("second", "/3"), "/3": chain("third", "/")})
    copied.crawl(site, name="chain", depth=1)
    with application(copied.store()) as web:
        ada = web.visitor("ada")

        def answer(path):
            return ada.texts("/admin/why", ".answer", url=site.at(path))[0]

        assert "Raise the site's depth" in answer("/3")
        assert "text of its own" in answer("/twin-too") and "name it as the canonical" not in answer("/twin-too")
        site_changes.change(web.store, "chain", {"depth": 5})
        assert all("waiting to be fetched" in answer(path) for path in ("/2", "/3"))
        site_changes.change(web.store, "chain", {"depth": 0}, yes=True)
        assert "the limit is 0" in answer("/2") and "the next crawl removes it" in answer("/1")


def test_a_refined_search_counts_once_and_a_corrected_one_has_no_hits(web):
    reader = web.visitor()
    for path in ("/?q=tea", "/?q=tea&sort=date", "/?q=tea&sort=date&site=garden", "/?q=oolnog"):
        assert reader.texts(path, ".hit")
    web.visitor(address="127.0.0.2").get("/?q=tea&site=garden")
    web.feedback_queue.flush()
    ada = web.visitor("ada")
    assert ada.texts("/admin/queries", "section:first-child td") == ["tea", "2", "0", "oolnog", "1", "0"]
    assert ada.texts("/admin/queries", "section:nth-child(2) td a") == ["oolnog"]
