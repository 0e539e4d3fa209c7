"""The console edits `headers`, but can't name a variable or move one."""

from engine.store.crawl import sites


def test_the_console_keeps_a_headers_variable_and_adds_none(web):
    def save(**fields):
        return ada.submit("/admin/sites/2", **ada.form("/admin/sites/2", "form:has(.fields)") | fields).status_code

    with web.store.write() as db:
        sites.change(db, sites.get(db, 2), {"headers": "X-Token: $GATEWAY"})
    ada = web.visitor("ada")
    assert save(headers="X-Token: $GATEWAY, X-Team: docs", ignore="noindex", boost="/a/=2", folder="/") == 303
    for headers in ("X-Token: $HOME", "X-Echo: $GATEWAY", "X-Token: a ${GATEWAY}", "Host: other.test"):
        assert save(headers=headers) == 400
    assert ada.submit("/admin/sites", url="http://127.0.0.1:1/", headers="X-Token: $GATEWAY").status_code == 400
    with web.store.read() as db:
        options = sites.get(db, 2).options
    assert options.headers == ("X-Token: $GATEWAY", "X-Team: docs")
    assert (options.ignore, options.boost, options.folder) == (("noindex",), ("/a/=2",), None)
