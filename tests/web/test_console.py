import csv

import pytest

from engine.options import DAY
from engine.store.crawl import runs, sites
from engine.store.reports import crawl_history
from engine.web.console.charts import charts

PAGES = ("", "/sites/1", "/ranking", "/queries", "/why", "/reports", "/reports/broken.csv")


def test_the_console_is_for_administrators(web):
    stranger, bo, ada = web.visitor(), web.visitor("bo"), web.visitor("ada")
    for path in (f"/admin{rest}" for rest in PAGES):
        assert stranger.page(path).css_first("[name=next]").attrs["value"] == path
        assert (bo.get(path).status_code, ada.get(path).status_code) == (403, 200)
    assert bo.submit("/admin/sites/1/remove", sure="on").status_code == 403
    assert stranger.submit("/admin/sites/1/remove", sure="on").headers["location"].startswith("/signin")
    assert stranger.hits("oolong")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"url": "ftp://example.org/"}, "only http and https"),
        ({"url": "http://127.0.0.1:1/", "depth": "-1"}, "depth"),
        ({"url": "http://127.0.0.1:1/", "name": "vault"}, "exists already"),
    ],
)
def test_a_bad_site_is_refused_and_what_was_typed_stays(web, fields, cause):
    before = web.rows("sites")
    answer = web.visitor("ada").submit("/admin/sites", **fields)
    assert answer.status_code == 400
    assert cause in answer.text and f'value="{fields["url"]}"' in answer.text
    assert web.rows("sites") == before


def test_the_options_form_changes_only_what_it_shows(web, crawled):
    ada = web.visitor("ada")
    form = ada.form("/admin/sites/2", "form:has(.fields)")
    ada.submit("/admin/sites/2", **form | {"depth": "3", "url": "http://127.0.0.1:1/", "auth_secret_env": "HOME"})
    with web.store.read() as db:
        expected = {"url": crawled.vault.url, "name": "vault", "groups": ["board"], "depth": 3}
        assert sites.get(db, 2).options.given() == expected


def test_weights_and_pins_change_the_order(web, crawled):
    ada = web.visitor("ada")
    form = ada.form("/admin/ranking?q=tea", "form:has([value=vault])")
    after = ada.submit("/admin/ranking/weight", **form | {"site": "vault", "weight": "50"}).headers["location"]
    assert ada.texts(after, ".order a")[0] == "Zanzibar tea merger"
    assert ada.texts(after, ".order .badge")[1] == "↓ 1"
    pin = {"q": "tea", "url": crawled.garden.at("/unarchived")}
    ada.submit("/admin/ranking/pin", **pin, boost="", starts="2020-01-01", ends="")
    assert web.visitor().texts("/?q=tea", ".hit h2, .hit .badge")[:2] == ["Rooibos", "Pinned"]
    ada.submit("/admin/ranking/unpin", **ada.form("/admin/ranking", "td form") | pin)
    assert "Rooibos" not in web.visitor().texts("/?q=tea", ".hit h2")
    assert (
        "Bad option weight" in ada.submit("/admin/ranking/weight", site="vault", weight="-1", shown_weight="50.0").text
    )


def test_why_queries_and_reports(web, crawled):
    ada, gone = web.visitor("ada"), crawled.garden.at("/gone")
    assert ada.texts("/admin/why", ".answer .badge, .answer code", url=gone) == ["Not in the results", "not_found"]
    ada.hits("Xyzzy  Plugh")
    ada.hits("half-typ", record=False)
    web.feedback_queue.flush()
    assert ada.texts("/admin/queries", "td a") == ["xyzzy plugh"] * 2
    assert ada.texts("/admin/reports?site=garden", "td a") == [gone, crawled.garden.url]
    download = ada.get(ada.page("/admin/reports?site=garden").css_first(".heading .button").attrs["href"])
    assert [row["url"] for row in csv.DictReader(download.text.splitlines())] == [gone]
    for link in ada.page("/admin/reports").css(".reports a"):
        assert ada.get(link.attrs["href"]).status_code == 200


def test_removing_a_site_needs_the_tick(web):
    ada = web.visitor("ada")
    assert ada.submit("/admin/sites/1/remove").status_code == 400
    assert ada.hits("oolong")
    ada.submit("/admin/sites/1/remove", sure="on")
    assert ada.hits("oolong") == []
    assert ada.get("/admin/sites/1").status_code == 404


def test_charts_add_up_each_sites_last_run(store):
    with store.write() as db:
        old, new = (sites.register(db, {"url": url}).id for url in ("a.example", "b.example"))
        for site_id, day, pages, errors in ((old, 1, 5, 9), (old, 2, 30, 9), (new, 20, 10, 1), (new, 30, 30, 2)):
            run_id = runs.start(db, site_id, "job", day * DAY, deep=True)
            values = f"ended_at = {day * DAY}, pages = {pages}, errors = {errors}, mean_age = 0"
            db.exec_driver_sql(f"UPDATE runs SET {values} WHERE id = {run_id}")
        drawn = charts(crawl_history.ended_since(db, 10 * DAY), 10 * DAY, now=50 * DAY, pages_now=60)
    values = {name: [point.value for point in chart.points] for name, chart in drawn.items()}
    assert values == {"pages": [30, 40, 60, 60], "errors": [0, 1, 2], "age": [n * DAY for n in (8, 13.5, 14, 34)]}
    assert [(point.x, point.y) for point in drawn["pages"].points] == [(0, 50), (25, 33.3), (50, 0), (100, 0)]
