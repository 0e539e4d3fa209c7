"""Pages and passages as Markdown, through the API, the command line and the export."""

import re
from dataclasses import replace

import pytest

from engine.crawl.item_edits import ItemContent, edited
from engine.document import Resource
from engine.model import Fetched
from engine.operate import site_changes
from engine.store.crawl import pages, sites, snapshots
from engine.store.signals import editions, templates
from tests.programs.sites import HIDDEN


def read(client, url):
    return client.get("/api/page", params={"url": url})


def passages(client, query, **more):
    return client.get("/api/passages", params={"q": query, **more}).raise_for_status().json()["passages"]


def test_a_page_and_a_section(home, caller):
    whole = read(caller(), home.docs.at("/old-keys")).json()
    assert (whole["url"], whole["title"], whole["fields"]) == (home.docs.at("/keys"), "Keys", {})
    assert whole["markdown"].startswith("# Keys\n\nA key signs")
    assert not re.search("menu|wombat|quokka", whole["markdown"])
    section = home.json("read", home.docs.at("/keys#rotating"))["markdown"]
    assert section in whole["markdown"]
    assert section.startswith("## Rotating a key\n\n")
    assert section.endswith(
        f"[servers]({home.docs.at('/limits')}) have time to change:\n\n```sh\nacme keys rotate \\\n    --grace 30d\n```"
    )


@pytest.mark.parametrize("path", ["/unarchived", "/unquoted", "/missing", "/keys#missing"])
def test_what_cannot_be_read(home, caller, path):
    assert read(caller("ada"), home.docs.at(path)).status_code == 404


def test_a_protected_page_looks_like_one_that_was_never_crawled(home, caller):
    hidden, missing = (read(caller(), home.vault.at(path)) for path in ("/plan", "/none"))
    assert (hidden.status_code, hidden.text) == (404, missing.text.replace("/none", "/plan"))
    assert "Zanzibar" in read(caller("bo"), home.vault.at("/plan")).json()["markdown"]
    assert passages(caller(), "merger partner") == []
    assert "Zanzibar" in passages(caller("bo"), "merger partner")[0]["markdown"]


def test_pages_that_allow_no_copy_give_no_passages(caller):
    assert {hit["title"] for hit in caller().hits("code")} == {"Prices", "Offices"}
    assert passages(caller(), "code") == []


def edit_as_a_pipeline(home, old, new, **changes):
    """Changes the store only, so the index still has the old text."""
    with home.store() as store, store.write() as db:
        [page] = pages.by_url(db, home.docs.at("/keys"))
        stored = snapshots.get(db, page.id)
        content = ItemContent(stored.document.title, stored.document.text.replace(old, new), {"team": "a"})
        item = edited(Fetched(Resource(page.url, stored.body, stored.headers), stored.document, 1), content)
        snapshots.save(db, {page.id: (1.0, item.resource, replace(item.document, **changes))})


def test_titles_and_versions_are_those_of_the_results(home, caller):
    edit_as_a_pipeline(home, "", "", title="Keys | Acme")
    with home.store() as store, store.write() as db:
        [page] = pages.by_url(db, home.docs.at("/keys"))
        templates.replace_suffixes(db, page.site_id, [" | Acme"])
        editions.replace(db, [page.id], {page.id: editions.Edition(page.id, "2.0", None, "en", 0, 0, False)})
    whole = read(caller(), page.url).json()
    [source] = caller().get("/api/answer?q=rotate a key").json()["sources"]
    assert {one["title"] for one in (whole, source, passages(caller(), "rotate a key")[0])} == {"Keys"}
    assert whole["fields"]["version"] == "2.0"


def test_a_snapshot_leaves_out_what_drop_and_keep_do(home, caller):
    snapshot = f"/snapshot/{caller().hits('successor')[0]['id']}"

    def shown():
        return re.findall("wombat|signs|successor|grace 30d", caller().texts(snapshot, "main")[0])

    assert shown() == ["signs", "successor", "grace 30d"]
    with home.store() as store:
        site_changes.change(store, "docs", {"keep": "h2, pre"}, yes=True)
    assert shown() == ["grace 30d"]
    edit_as_a_pipeline(home, "30 days", "some days")
    assert shown() == ["signs", "successor", "grace 30d"], "an item's text is shown whole"


def test_a_pipelines_redaction_holds_before_the_index_has_it(home, caller):
    edit_as_a_pipeline(home, "30", "[removed]")
    section = read(caller(), home.docs.at("/keys#rotating")).json()["markdown"]
    [passage, *_] = passages(caller(), "rotate a key")
    answer = caller().get("/api/answer?q=rotate a key").json()["answer"]
    assert all(
        "valid for [removed] days" in text and "30" not in text for text in (section, passage["markdown"], answer)
    )


def test_text_that_the_pipelines_never_saw_is_not_let_in_by_a_new_option(home, caller):
    edit_as_a_pipeline(home, "", "")
    assert "```sh" in read(caller(), home.docs.at("/keys")).text
    with home.store() as store, store.write() as db:
        sites.change(db, sites.named(db, "docs"), {"drop": ""})
    assert "wombat" not in read(caller(), home.docs.at("/keys")).raise_for_status().text


def test_passages_have_their_section_and_headings(home, caller):
    first = passages(caller(), "what happens to a stolen key")[0]
    assert (first["url"], first["headings"]) == (home.docs.at("/keys#revoking"), ["Keys", "Revoking a key"])
    row = passages(caller(), "Plan60")[0]["markdown"]
    assert row.startswith("| Plan | Allowance |\n| --- | --- |\n")
    assert "| Plan60 | 6000 requests in a minute |" in row
    assert "| Plan1 |" not in row


@pytest.mark.parametrize("budget", [1, 40, 400, 3000])
def test_passages_keep_to_their_budget(caller, budget):
    found = passages(caller(), "key requests", budget=budget)
    assert 0 < sum(len(passage["markdown"]) for passage in found) <= budget
    assert [passage["score"] for passage in found] == sorted((passage["score"] for passage in found), reverse=True)


def test_the_export(home, tmp_path):
    assert "2 marked noarchive or nosnippet" in home.run("export", tmp_path / "out", "--format", "markdown").stderr
    files = {
        path.relative_to(tmp_path / "out").as_posix(): path.read_text()
        for path in tmp_path.glob("out/**/*.*")
        if path.is_file()
    }
    index = files.pop("llms.txt")
    assert index.startswith("# docs\n\n> ")
    assert set(re.findall(r"^- \[.*\]\((.*)\)", index, re.MULTILINE)) == files.keys()
    keys = files[f"127.0.0.1_{home.docs.port}/keys.md"]
    assert keys.startswith(f'---\ntitle: "Keys"\nurl: "{home.docs.at("/keys")}"\n---\n\n# Keys\n')
    assert not re.search("|".join(HIDDEN), "".join([index, *files.values()]), re.IGNORECASE)
