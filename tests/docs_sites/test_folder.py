"""`orbweave crawl FOLDER --base URL`."""

import os
import shutil

import pytest

from engine.crawl.build_folder import BuildFolder
from engine.store.crawl import frontier
from tests.support.website import links, many_pages


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_a_folder_is_indexed_under_its_urls_and_removed_pages_go(website, orbweave, tmp_path):
    server = website({"*": "from the network"})
    many = {f"old{path}.html": text for path, text in many_pages(20).items() if path != "/"}
    files = {
        "index.html": "<h1>Home</h1>" + links("guide", "clean", "out.html", ".env", "../secret.html", server.at("/x")),
        "guide/index.html": "<h1>Guide</h1>walrus",
        "clean.html": "<h1>Clean</h1>narwhal",
        "no links/孤 #1%.html": "<h1>Alone</h1>dugong",
        "drafts/plan.html": "<h1>Plan</h1>beluga",
        "404.html": "<h1>Oops</h1>beluga",
        ".env": "beluga",
    }
    folder = write(tmp_path / "build", files | many)
    (folder / "out.html").symlink_to(write(tmp_path, {"secret.html": "<h1>Secret</h1>beluga"}) / "secret.html")

    orbweave.run("crawl", folder, "--base", server.at("/docs"), "--exclude", "/drafts/", "--name", "docs")
    assert [orbweave.paths(word) for word in ("walrus", "narwhal", "dugong", "beluga")] == [
        ["/docs/guide/"],
        ["/docs/clean"],
        ["/docs/no%20links/%E5%AD%A4%20%231%25.html"],
        [],
    ]
    assert len(orbweave.paths("common")) == 20

    shutil.rmtree(folder / "old")
    (folder / "index.html").unlink()
    orbweave.run("crawl", folder, "--base", server.at("/docs/"))
    assert (orbweave.paths("common"), orbweave.paths("walrus")) == ([], ["/docs/guide/"])

    write(folder, {"new.html": "<h1>New</h1>orca"})
    orbweave.run("refresh", server.at("/docs/new.html"))
    assert orbweave.paths("orca") == ["/docs/new.html"]

    shutil.rmtree(folder)
    folder.mkdir()
    assert "no HTML pages" in orbweave.run("crawl", "docs", ok=False).stderr
    assert orbweave.paths("walrus") == ["/docs/guide/"]
    with orbweave.store() as store, store.read() as db:
        assert frontier.due_sites(db, 2.0**40) == []
    assert server.requests == []


@pytest.mark.needs("chromium")
def test_an_app_of_one_page_gets_its_scripts_from_the_folder(website, orbweave, tmp_path):
    server = website({})
    files = {
        "index.html": '<title>App</title><div id="app"></div><script src="app.js"></script>',
        "app.js": 'document.getElementById("app").innerHTML = "<p>walrus</p>"',
    }
    orbweave.run("crawl", write(tmp_path / "build", files), "--base", server.url)
    assert (orbweave.paths("walrus"), server.requests) == (["/"], [])


@pytest.fixture
def build(tmp_path):
    files = {"build/2.0/index.html": "a", "build/2.0/a.html": "a", "build/.git/x.html": "a", "outside/x.html": "a"}
    folder = write(tmp_path, files) / "build"
    (folder / "latest").symlink_to("2.0")
    (folder / "2.0/loop").symlink_to("..")
    (folder / "away").symlink_to("../outside")
    (folder / "git").symlink_to(".git")
    os.mkfifo(folder / "pipe.html")
    return BuildFolder(str(folder), "https://a.test/docs/")


def test_links_inside_the_folder_are_followed_once(build):
    paths = [url.removeprefix(build.base_url) for url in build.urls]
    assert paths == ["2.0/a.html", "2.0/", "latest/a.html", "latest/"]
    assert all(map(build.file_for, build.urls))


@pytest.mark.parametrize(
    "path",
    ["away/x.html", "..%2Foutside/x.html", "%2E%2E/outside/x", ".git/x.html", "git/x", "pipe.html", "a%00", "a" * 5000],
)
def test_no_url_leads_outside_the_folder_or_to_a_hidden_file(build, path):
    assert build.file_for(build.base_url + path) is None
