"""A form changes only what its user changed, and never overwrites what they didn't see."""

from engine.operate import site_changes
from engine.store.crawl import sites
from engine.store.users import pins

OUTDATED = "changed after you opened the page"


def options_of(web, name):
    with web.store.read() as db:
        return sites.named(db, name).options


def test_an_old_options_form_keeps_a_site_private(web):
    ada = web.visitor("ada")
    site_changes.change(web.store, "garden", {"groups": "public", "category": "Plants"})
    old = ada.form("/admin/sites/1", "form:has(.fields)")
    site_changes.change(web.store, "garden", {"groups": "staff", "category": "", "exclude": "/drafts/"})

    mistyped = ada.submit("/admin/sites/1", **old | {"weight": "heavy"})
    assert "Bad option weight" in mistyped.text
    assert ada.submit("/admin/sites/1", **ada.form(mistyped, "form:has(.fields)") | {"weight": "2"}).status_code == 303
    now = options_of(web, "garden")
    assert (now.weight, now.groups, now.category, now.exclude) == (2, ("staff",), None, ("/drafts/",))

    refused = ada.submit("/admin/sites/1", **old | {"groups": "public, board", "delay": "1"})
    assert OUTDATED in refused.text and ada.form(refused, "form:has(.fields)")["groups"] == "staff"
    assert options_of(web, "garden") == now
    assert web.visitor().hits("oolong") == []


def test_old_ranking_forms_keep_later_weights_and_pins(web, crawled):
    ada, url = web.visitor("ada"), crawled.garden.at("/unarchived")
    weight = ada.form("/admin/ranking?q=tea", "form:has([value=garden])") | {"site": "garden"}
    pin = ada.form("/admin/ranking?q=tea", "form.card") | {"url": url}
    site_changes.change(web.store, "garden", {"weight": 3})
    with web.store.write() as db:
        later = pins.put(db, "tea", url, boost=5)

    assert ada.submit("/admin/ranking/weight", **weight).status_code == 303
    assert OUTDATED in ada.submit("/admin/ranking/weight", **weight | {"weight": "2"}).text
    assert OUTDATED in ada.submit("/admin/ranking/pin", **pin).text
    assert OUTDATED in ada.submit("/admin/ranking/unpin", **pin).text
    with web.store.read() as db:
        assert (options_of(web, "garden").weight, pins.every(db)) == (3, [later])


def test_old_preferences_keep_a_later_choice(web):
    visitor = web.visitor()
    old = visitor.form("/preferences", "form.card") | {"hl": "en", "theme": "system"}
    visitor.submit("/preferences", **old | {"theme": "dark", "personal_ranking": "on"})
    visitor.submit("/preferences", **old | {"hl": "zh"})
    chosen = visitor.form("/preferences", "form.card")
    assert [chosen[name] for name in ("hl", "theme", "personal_ranking")] == ["zh", "dark", "on"]


def test_the_console_asks_before_options_that_remove_most_of_a_site(web):
    ada = web.visitor("ada")
    asked = ada.submit("/admin/sites/1", **ada.form("/admin/sites/1", "form:has(.fields)") | {"depth": "0"})
    assert "The new depth would remove" in asked.text and options_of(web, "garden").depth != 0
    assert ada.submit("/admin/sites/1", **ada.form(asked, "form:has([name=yes])"), yes="on").status_code == 303
    assert options_of(web, "garden").depth == 0
