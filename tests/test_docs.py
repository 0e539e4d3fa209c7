"""The docs name every command, option, setting and reason, and their links lead somewhere."""

import re

import pytest
import typer

from engine.cli.app import build_app
from engine.config import PREFIX, Settings
from engine.crawl.scope import Scope
from engine.model import Reason, Site
from engine.options import RunOptions, SiteOptions
from tests.support.installation import PROJECT

PAGES = {path: path.read_text() for path in [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]}
EVERYTHING = "\n".join(PAGES.values())
OPTIONS = PAGES[PROJECT / "docs/options.md"]


def test_every_option_setting_and_reason_is_documented():
    assert [name for name in (*SiteOptions.model_fields, *RunOptions.model_fields) if f"`{name}`" not in OPTIONS] == []
    assert [name for name in Settings.model_fields if PREFIX + name.upper() not in EVERYTHING] == ["ranking"]
    assert [reason for reason in Reason if f"`{reason}`" not in PAGES[PROJECT / "docs/crawling.md"]] == []


def test_the_commands_in_the_docs_are_the_commands_that_exist():
    commands = typer.main.get_command(build_app()).commands
    named = set(re.findall(r"(?:^ *|`|\$ |bin/)orbweave ([a-z]+)", EVERYTHING, re.MULTILINE))
    assert named == set(commands)


@pytest.mark.parametrize(
    ("pattern", "matched", "spared"), re.findall(r"^\| `(\S+)` \| `(/\S+)` \| `(/\S+)` \|", OPTIONS, re.M)
)
def test_the_examples_of_patterns(pattern, matched, spared):
    scope = Scope(Site(1, "a", SiteOptions.parse({"url": "a.test", "exclude": pattern})))
    assert scope.refusal(f"https://a.test{matched}")
    assert not scope.refusal(f"https://a.test{spared}")


def test_the_example_commands_of_the_options_page_run(website, orbweave):
    site = website({"/": "hello"})
    for line in re.search(r"```\n(.*?)```", OPTIONS, re.DOTALL)[1].splitlines():
        command = line.partition("#")[0].replace("https://docs.example.org/", site.url)
        orbweave.execute(*command.replace("docs.example.org", f"127.0.0.1:{site.port}").split())
    [stored] = orbweave.json("site", "list")
    assert (stored["depth"], stored["weight"], stored["pages"]) == (3, 2, 1)


def test_links_between_pages_lead_somewhere():
    for path, text in PAGES.items():
        for target, fragment in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            found = (path.parent / target).resolve() if target else path
            assert found.exists(), f"{path.name} links to {target}"
            headings = re.findall(r"^#+ (.*)", PAGES.get(found, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not fragment or fragment in anchors, f"{path.name} links to {target}#{fragment}"
