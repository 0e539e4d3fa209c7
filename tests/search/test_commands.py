"""The commands and the examples of their docs, on a crawled site."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tomllib
from contextlib import closing

import pytest
from typer.testing import CliRunner

from engine.cli.app import build_app
from engine.errors import BadInput
from engine.index.cluster.mapping import definition
from engine.index.ranking_profile import Profile, parse_profile
from engine.index.sync import Sync
from tests.search.shelf import Shelf, name_of, page
from tests.support.installation import PROJECT, Installation
from tests.support.website import Reply, Website, redirect

PAGES = {
    "/": '<title>Drinks</title><a href="red.html">1</a> <a href="port.html">2</a> <a href="ale.html">3</a>'
    '<a href="zh.txt">4</a> <a href="old.html">5</a>',
    "/red.html": Reply(
        "<title>Red wine</title>Dry red wine.", headers={"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
    ),
    "/port.html": "<title>Port</title>Sweet wines are often red. " + "Port comes from Porto. " * 2,
    "/ale.html": "<title>Ale</title>A pale ale.",
    "/zh.txt": "我们的电脑里有一个数据库，里面是葡萄酒的名字。",
    "/old.html": redirect("/red.html"),
}


def doc(name):
    return (PROJECT / "docs" / f"{name}.md").read_text()


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", doc(name), re.DOTALL)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site, orbweave = Website(PAGES), Installation(tmp_path_factory.mktemp("crawled"))
    orbweave.crawl(site, name="docs")
    site.stop()
    return orbweave, site.url


@pytest.fixture
def orbweave(crawled, tmp_path, monkeypatch):
    shutil.copytree(crawled[0].home, tmp_path / "home")
    monkeypatch.chdir(tmp_path)
    return Installation(tmp_path / "home")


@pytest.fixture
def run(orbweave, crawled):
    """Run a command line of the docs in this process."""

    def run(line):
        arguments = shlex.split(line.replace("https://docs.example.org/", crawled[1]))[1:]
        app = build_app(("search", "eval", "pin"))
        result = CliRunner().invoke(app, arguments, env=orbweave.variables, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


def test_the_search_commands_of_the_docs(run):
    plain, phrase, facets, explained = map(run, blocks("search", "sh")[0].splitlines())
    assert plain.startswith(" 1. Red wine\n") and "2 results in" in plain
    assert "docs · 2024-01-01" in phrase and "1 result in" in phrase
    assert "site: docs (2)" in facets
    assert "title.exact" in json.loads(explained)["hits"][0]["explanation"]["shares"]
    assert re.search(r"score [\d.]+ = text match [\d.]+ × site weight 1 × prior", run("orbweave search ale --explain"))
    assert run("orbweave search swete").startswith('Showing results for "sweet".')
    assert run("orbweave search swete --as-typed").startswith('Did you mean "sweet"?\n0 results')
    assert set(re.findall(r"--[a-z-]+", run("orbweave search --help"))) - {"--help"} <= set(
        re.findall(r"--[a-z-]+", doc("search"))
    )
    with pytest.raises(BadInput, match="Did you mean 'docs'"):
        run("orbweave search wine --site dosc")


def test_a_word_with_a_minus_is_no_option(run):
    assert json.loads(run("orbweave search wine -sweet --json"))["total"] == 1
    with pytest.raises(BadInput, match="Did you mean '--json'"):
        run("orbweave search wine --jsno")


def test_the_queries_and_the_words_file_of_the_docs(orbweave):
    table = doc("search").partition("## Queries")[2].partition("No query")[0]
    found = [
        " ".join(sorted(map(name_of, orbweave.paths(query)))) for query in re.findall(r"^\| `(.*?)` ", table, re.M)
    ]
    red, zh = "red.html", "zh.txt"
    assert found == [
        f"port.html {red}",
        red,
        red,
        red,
        red,
        red,
        f"ale.html {red}",
        red,
        red,
        f"port.html {red}",
        zh,
        zh,
        red,
        red,
    ]
    (orbweave.home / "words.txt").write_text(*blocks("search", "text"))
    assert (orbweave.paths("vino")[0], orbweave.paths("计算机")) == ("/red.html", ["/zh.txt"])


def test_the_pin_commands_of_the_docs(orbweave, run):
    *adding, listing, removal = blocks("search", "sh")[1].splitlines()
    for line in adding:
        run(line.replace("--boost 3", "--boost 30"))
    assert (orbweave.paths("Wine")[0], orbweave.paths("red wine")[0]) == ("/ale.html", "/port.html")
    assert "(boost 30)" in run(listing) and "ends 2100-01-01T00:00:00Z" in run(listing)
    assert run(removal) == "Removed 1 pin.\n"
    assert [pin["query"] for pin in json.loads(run("orbweave pin list --json"))] == ["red wine"]
    assert "/red.html for" in run("orbweave pin add beer https://docs.example.org/old.html")
    assert "won't show" in run("orbweave pin add beer https://docs.example.org/none")
    with pytest.raises(BadInput, match="no such pin"):
        run(removal)


def test_the_eval_commands_of_the_docs(run, tmp_path):
    (tmp_path / "judgments.tsv").write_text("red wine\t/old.html\nwine\tport.html\nbeer\tale.html\tgone.html\n")
    (tmp_path / "other.toml").write_text("[ranking.prior]\nlength = 2\n[ranking.title]\nloose = 0")
    scoring, comparing = blocks("ranking", "sh")[0].splitlines()
    report = json.loads(run(f"{scoring} --json"))
    assert (report["ndcg_at_10"], report["mrr"], report["queries"]) == (round(1.6309 / 3, 4), 0.5, 3)
    assert [answer["query"] for answer in report["worst"]] == ["beer", "wine"]
    assert "not searchable: 1" in run(scoring)
    assert "0 better, 0 worse" in run(comparing)
    (tmp_path / "other.toml").write_text("[ranking]\nbody = {loose = 0, exact = 0, together = 0, near = 0, phrase = 0}")
    assert "0 better, 1 worse\n  -0.63  wine" in run(comparing)
    with pytest.raises(BadInput, match="Check --base"):
        run(scoring.replace("example.org", "example.test"))


def test_the_docs_give_the_default_profile():
    defaults, example = map(tomllib.loads, blocks("ranking", "toml"))
    assert Profile(**defaults["ranking"]) == Profile()
    assert set(defaults["ranking"]) == set(Profile.model_fields) - {"prior"}
    assert parse_profile(example["ranking"]) != Profile()


@pytest.mark.needs("curl")
def test_the_cluster_requests_of_the_docs(orbweave, cluster):
    clustered = Installation(orbweave.home, **cluster)
    with clustered.store() as store, closing(Sync(store)) as sync:
        sync.rebuild()
    for request in blocks("elasticsearch", "sh"):
        command = request.replace("orbweave", cluster["ORBWEAVE_INDEX"])
        answer = json.loads(subprocess.check_output(command, shell=True, env=os.environ | cluster))
        assert [name_of(hit["_source"]["url"]) for hit in answer["hits"]["hits"]] == ["red.html", "port.html"]
    table = doc("elasticsearch").partition("| fields |")[2].partition("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", table)) <= set(definition(clustered.settings)["mappings"]["properties"])


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_crawled_text_cannot_drive_the_terminal(tmp_path, options):
    with Shelf.at(tmp_path) as shelf:
        shelf.put(page("a\x1b[2J", "apple \x1b[2J \x9b2J", title="\x1b]0;apple\x07 \u202e"))
        output = shelf.installation.run("search", "apple", *options).stdout
    assert "apple" in output and not re.search("[\x1b\x9b\x07\u202e]", output)
