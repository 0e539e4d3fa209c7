"""What a recrawl may take out of the results, and what it keeps. Most sites here are crawled in-process."""

import time

import pytest

from engine.model import Reason, Redirected
from engine.operate import site_changes
from engine.operate.why import explain
from engine.options import DAY, HOUR
from engine.store.crawl import frontier, held_visits, pages, snapshots
from engine.store.tables import crawl as tables
from tests.signals.library import Library, link, page, prose, with_index
from tests.support.website import Reply

NOINDEX = '<meta name="robots" content="noindex,nofollow">'


# For the tests whose queries another test already runs on PostgreSQL.
sqlite_only = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


@pytest.fixture
def library(store):
    return Library(store)


@pytest.fixture
def clock(monkeypatch):
    """Call it with the number of seconds by which the clock is to be ahead."""
    real = time.time
    return lambda ahead: monkeypatch.setattr(time, "time", lambda: real() + ahead)


def site(count, folder="", head=""):
    """A start page and `count` others, which say "apple"."""
    return with_index({f"{folder}/{n}": page(f"Tree {n}", "<p>apple</p>" + prose(n), head) for n in range(count)})


def bot_check(paths, head=""):
    return {path: page("One moment", f"<p>Checking your browser. Ray {hash(path):x}</p>", head) for path in paths}


def in_results(library):
    """The store's word, which needs no sync: the text of each searchable path."""
    with library.store.read() as db:
        shown = {one.id: one.url.removeprefix("http://a.test") for one in pages.where(db) if one.searchable}
        return {shown[page_id]: document.text for page_id, document in snapshots.documents(db, shown).items()}


def stored_texts(library):
    with library.store.read() as db:
        return sorted(one.text for one in snapshots.documents(db, [one.id for one in pages.where(db)]).values())


def held(library):
    with library.store.read() as db:
        return sum(held_visits.count_blocked(db).values())


def make_due(library, path):
    with library.store.write() as db:
        db.execute(tables.pages.update().where(tables.pages.c.url == f"http://a.test{path}").values(next_visit=1))


@pytest.mark.parametrize("count", [4, 14])
@sqlite_only
def test_no_outage_changes_a_site_of_any_size(library, count):
    web = site(count)
    library.fetch(web)
    before = in_results(library)
    blocks = [bot_check(web, NOINDEX), bot_check(web), dict.fromkeys(web, 403)]
    for outage in [*blocks, {}, {"/": web["/"]}, {"/": "Under construction"}]:
        alarm = library.fetch(outage)
        assert in_results(library) == before
        assert ("is being blocked" in (alarm or "")) == (outage in blocks)
        assert library.fetch(web) is None
        assert (in_results(library), held(library)) == (before, 0)


def test_a_few_notices_are_failed_visits_while_the_edits_beside_them_get_through(library):
    web = site(19)
    library.fetch(web)
    before = in_results(library)
    denied = dict.fromkeys(["/0", "/1", "/2", "/new"], "<h1>Access Denied</h1>")
    edits = {"/": web["/"] + link("/new"), "/3": page("Pear", "<p>Short now.</p>"), "/4": page("Plum", prose("plum"))}
    assert library.fetch(web | denied | edits) is None
    after = in_results(library)
    assert {path for path in after if after[path] != before.get(path)} == set(edits)
    answer = explain(library.store, "http://a.test/0")
    assert (answer.visits[0].outcome, "a notice" in answer.message) == ("notice", True)

    library.fetch(web | {"/0": denied["/0"]})
    assert in_results(library)["/0"] == before["/0"], "it is still a notice when it is the last one"
    site_changes.confirm(library.store, "a.test")
    assert in_results(library)["/0"] == "Access Denied"


def test_one_page_that_turns_into_a_notice_which_others_already_give_keeps_its_text(library):
    web = site(8) | dict.fromkeys(["/0", "/1"], "<h1>Access Denied</h1>")
    library.fetch(web)
    library.fetch(web | {"/2": web["/0"]})
    assert "apple" in in_results(library)["/2"]


@sqlite_only
def test_a_redesign_needs_no_operator(library):
    library.fetch(site(14))
    frame = "<main><p>Welcome to our new home on the web, where all is easier to find.</p>{}</main>"
    redesign = {f"/{n}": page(f"Pear {n}", frame.format(prose(f"new {n}", 30))) for n in range(14)}
    assert library.fetch(with_index(redesign)) is None
    assert [path for path, text in in_results(library).items() if "Welcome" not in text] == ["/"]


@sqlite_only
def test_a_new_drop_selector_is_no_notice(library):
    web = with_index({f"/{n}": page(f"Tree {n}", prose(n, 30) + f"<section>{prose(~n)}</section>") for n in range(9)})
    library.fetch(web)
    assert library.fetch({path: text.partition("<section>")[0] for path, text in web.items()}, drop="section") is None
    assert len(in_results(library)["/1"].split()) == 32


def test_a_refresh_that_meets_one_bad_answer_asks_other_pages(library):
    web = site(14)
    library.fetch(web)
    before = in_results(library)
    for outage in (bot_check(web, NOINDEX), {}, dict.fromkeys(web, 403)):
        make_due(library, "/7")
        library.fetch(outage, deep=False)
        assert (in_results(library), held(library)) == (before, 15)
        library.fetch(web)
    for gone in ("/7", None), ("/8", 403):
        make_due(library, gone[0])
        library.fetch(web | dict([gone]), deep=False)
    assert set(before) - set(in_results(library)) == {"/7", "/8"}
    make_due(library, "/9")
    library.fetch(dict.fromkeys(web, 401), deep=False)
    assert in_results(library) == {}


def test_runs_must_agree_for_72_hours(library, clock):
    library.fetch(site(9))
    for hours, kept in [(0, 10), (12, 10), (24.25, 10), (71, 10), (72.1, 0)]:
        clock(hours * HOUR)
        library.fetch({})
        assert len(in_results(library)) == kept


@sqlite_only
def test_a_jump_of_the_clock_is_no_agreement(library, clock):
    library.fetch(site(9))
    for days in (0, 0, 400, 400, 0):
        clock(days * DAY)
        library.fetch({})
    assert len(in_results(library)) == 10


@sqlite_only
def test_a_lasting_block_hides_the_site_and_overwrites_nothing(library, clock):
    web = site(5)
    library.fetch(web)
    before, texts = in_results(library), stored_texts(library)
    for day in range(0, 12, 2):
        clock(day * DAY)
        assert library.fetch(bot_check(web))
    assert (in_results(library), stored_texts(library)) == ({}, texts)
    library.fetch(web)
    assert in_results(library) == before


@sqlite_only
def test_a_lasting_notice_on_a_few_pages_is_an_edit(library, clock):
    web = site(9)
    library.fetch(web)
    for day in (0, 2, 4):
        clock(day * DAY)
        library.fetch(web | {f"/{n}": page(f"Tree {n}", "<p>We no longer sell this.</p>") for n in range(2)})
    assert "no longer" in in_results(library)["/1"]
    assert "apple" in explain(library.store, "http://a.test/1").replaced_text


def test_a_lone_short_answer_is_applied_and_soon_checked_while_the_old_text_is_kept(library, clock):
    web = site(9)
    library.fetch(web)
    before = in_results(library)["/1"]
    for message in ("The database is resting.", "Something else went wrong."):
        library.fetch(web | {"/1": page("Tree 1", f"<p>{message}</p>")})
        assert message in in_results(library)["/1"]
        assert explain(library.store, "http://a.test/1").replaced_text == before
    clock(1.1 * HOUR)
    library.fetch(web, deep=False)
    assert in_results(library)["/1"] == before
    for day in (8, 16, 24, 31):
        assert explain(library.store, "http://a.test/1").replaced_text == before
        clock(day * DAY)
        library.fetch(web, deep=False)
    assert explain(library.store, "http://a.test/1").replaced_text is None


@sqlite_only
def test_a_lone_answer_without_the_sites_menus_is_a_notice(library):
    menu = '<nav><a href="/">Home</a></nav>'
    web = {path: text + menu for path, text in site(9).items()}
    library.fetch(web)
    before = in_results(library)
    library.fetch(
        web | {"/1": "<title>Zugriff verweigert</title>Anfrage 1842 abgelehnt", "/2": page("Pear", "Sold" + menu)}
    )
    after = in_results(library)
    assert ({path for path in before if after[path] != before[path]}, held(library)) == ({"/2"}, 1)


FORM = '<form><input name="u"><input type="password" name="p"></form>'
ANMELDEN = page("Anmelden", "<p>Bitte geben Sie Ihr Kennwort ein.</p>" + FORM)
SIGN_INS = {
    "a form": lambda path: ANMELDEN,
    "a button": lambda path: page("Sign in", "<p>Use your company account to go on.</p>"),
    "a redirect": lambda path: Redirected(f"http://a.test/users/sign_in?next={path}", permanent=False),
    "a lasting redirect": lambda path: Redirected("http://a.test/login"),
    "a redirect to a known form": lambda path: Redirected(f"http://a.test/anmelden?ziel={path}", permanent=False),
    "an identity provider": lambda path: Redirected(f"https://id.test/start?client_id=7&state={path}", permanent=False),
}


@sqlite_only
@pytest.mark.parametrize("kind", SIGN_INS)
def test_a_site_that_starts_to_ask_for_a_sign_in_is_hidden_by_the_first_refresh(library, kind):
    web = site(5) | {"/anmelden": ANMELDEN}
    web["/"] += link("/anmelden", "")
    library.fetch(web)
    before = in_results(library)
    closed = {path: SIGN_INS[kind](path) for path in web} | {"/anmelden": ANMELDEN}
    make_due(library, "/3")
    assert "are now locked" in library.fetch(closed, deep=False)
    library.fetch(closed)
    assert set(in_results(library)) <= {"/anmelden"} and set(before.values()) <= set(stored_texts(library))
    library.fetch(web)
    assert in_results(library) == before


@sqlite_only
def test_other_redirects_and_a_new_sign_in_box_lock_nothing(library):
    web = site(5)
    library.fetch(web)
    before = in_results(library)
    library.fetch({path: Redirected(f"http://a.test/challenge?return={path}", permanent=False) for path in web})
    assert in_results(library) == before
    library.fetch(with_index({f"/{n}": page(f"Pear {n}", prose(f"new {n}", 30) + FORM) for n in range(5)}))
    assert sum("Pear" in text for text in in_results(library).values()) == 5


@sqlite_only
def test_a_jump_of_the_clock_erases_no_text(library, clock):
    web = site(5)
    library.fetch(web)
    texts = stored_texts(library)
    for days in (0, 400, 400, 0, -400, 0):
        clock(days * DAY)
        library.fetch(web | {"/1": None})
    assert stored_texts(library) == texts


def test_a_failing_page_gives_way_to_its_near_copy_until_it_recovers(library):
    text = page("Pear", prose("pear", 300))
    web = with_index({"/a": text, "/printable": text + "<p>Printed from the orchard.</p>"})
    for answers, shown in ((web, "/a"), (web | {"/a": 500}, "/printable"), (web, "/a")):
        library.crawl(answers)
        assert library.find("pear") == [shown]


@sqlite_only
def test_teasers_never_replace_the_pages_of_a_site_with_a_login(library, clock):
    web = site(9)
    library.fetch(web, auth="browser")
    before = in_results(library)
    teasers = {f"/{n}": page(f"Tree {n}", "<p>apple</p>" + prose(n, 60)) for n in range(9)}
    for day in (0, 2, 4, 6):
        clock(day * DAY)
        assert "orbweave login a.test" in library.fetch(web | teasers)
    assert in_results(library) == before


def test_text_is_kept_for_thirty_days_whatever_took_its_page_out(library, clock):
    web = site(19)
    library.fetch(web)
    before, texts = in_results(library), stored_texts(library)
    changed = web | {"/0": None, "/1": 401, "/2": 403, "/3": web["/3"].replace("<h1>", NOINDEX + "<h1>")}
    library.fetch(changed, exclude="*/4")
    assert set(before) - set(in_results(library)) == {"/0", "/1", "/2", "/3", "/4"}
    assert "kept until" in explain(library.store, "http://a.test/1").message
    for day in (10, 20, 29.9):
        clock(day * DAY)
        library.fetch(changed)
    assert stored_texts(library) == texts
    clock(30.1 * DAY)
    library.fetch(changed)
    assert stored_texts(library) == sorted(in_results(library).values())
    library.fetch(web, exclude="")
    assert in_results(library) == before


@sqlite_only
def test_a_locked_hub_gives_no_anchor_text_and_keeps_the_pages_behind_it(library):
    web = site(3) | {"/0": page("Hub", link("/child", "gooseberry")), "/child": page("Child", prose("child"))}
    library.crawl(web)
    library.crawl(web | {"/0": 401, "/": web["/"].replace('"/2"', '"/1"')})
    assert (sorted(library.find()), library.find("gooseberry")) == (["/", "/1", "/child"], [])
    library.crawl(web)
    assert sorted(library.find("gooseberry")) == ["/0", "/child"]


@pytest.mark.parametrize(
    ("store", "addition", "dead"),
    [
        ("sqlite", "", None),
        ("sqlite", "", 500),
        ("sqlite", "<p>Filed under trees.</p>", "<h1>Nichts hier</h1>"),
        ("postgres", "<p>Filed under trees.</p>", None),
    ],
    indirect=["store"],
)
def test_a_site_that_moves_with_no_redirects_shows_its_live_urls(library, addition, dead):
    old = site(12)
    library.crawl(old)
    new = {f"/new{path}": text + addition for path, text in old.items() if path != "/"}
    library.crawl(dict.fromkeys(old, dead) | with_index(new))
    assert (set(library.find("tree")), held(library)) == (set(new), 0)


def test_a_crawl_does_not_depend_on_the_clock_having_been_right(library, clock):
    web = site(3)
    for number, (ahead, deep) in enumerate([(8 * HOUR, True), (400 * DAY, False)]):
        clock(ahead)
        library.fetch(web)
        clock(0)
        with library.store.read() as db:
            assert frontier.due_sites(db, time.time())
        if not deep:
            library.fetch(web, deep=False)
            clock(61 * DAY)
        library.fetch(web | {"/1": page("Pear", prose(f"pear {number}"))}, deep=deep)
        assert "Pear" in in_results(library)["/1"]
        assert explain(library.store, "http://a.test/1").visits[0].outcome == "changed"


def test_the_summary_and_the_exit_status_tell_of_a_block_and_of_a_site_that_is_hidden(website, orbweave):
    web = site(5)
    served = website(web)
    orbweave.crawl(served, name="trees")
    locked = {"*": Reply("", 401)}
    for answers, said, found in [
        (bot_check(web, NOINDEX), "the crawler is being blocked", 5),
        ({"*": "<p>Einen Augenblick, bitte.</p>" + link("/")}, "the crawler is being blocked", 5),
        (site(5, head=NOINDEX), "5 of its 6 pages now say noindex", 0),
        (web | {"/0": Reply("", 403)}, None, 4),
        (locked, "5 of its 5 pages are now locked", 0),
        (web, None, 5),
    ]:
        served.pages = answers
        result = orbweave.run("crawl", "trees", ok=said is None)
        assert (said or "") in result.stdout + result.stderr
        assert (len(orbweave.paths("apple")), orbweave.paths("browser")) == (found, [])
    assert orbweave.why(served.at("/0")).reason == Reason.INDEXED
