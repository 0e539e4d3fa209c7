"""Runs the commands of the recipes for docs sites, intranets and many sites."""

import re
import shlex

from tests.docs_sites.test_versions import manual
from tests.logins.portal import PASSWORD, Portal, chapters
from tests.support.installation import PROJECT
from tests.support.website import Reply, links

RECIPES = (PROJECT / "docs/recipes.md").read_text()


def commands(heading, replacements):
    section = RECIPES.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    text = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)).replace("\\\n", "")
    for written, real in replacements.items():
        text = text.replace(written, str(real))
    return [shlex.split(line, comments=True) for line in text.splitlines()]


def test_a_docs_site_in_ci(orbweave, tmp_path):
    for path, text in manual().items():
        (folder := tmp_path / "site" / path.strip("/")).mkdir(parents=True, exist_ok=True)
        (folder / "index.html").write_text(text)
    lines = commands("A docs site in CI", {"./site": tmp_path / "site"})
    _, current, old, refreshed = (orbweave.execute(*line).stdout for line in lines)
    assert re.findall(r"https://\S+", current + old) == [
        "https://docs.example.org/latest/install/",
        "https://docs.example.org/v1/install/",
    ]
    assert "It is in the results" in refreshed


def test_many_sites(website, orbweave, tmp_path):
    docs, blog = website({"/": "A manual of tea"}), website({"/": "News of tea"})
    listed = re.search(r"```csv\n(.*?)```", RECIPES, re.DOTALL)[1]
    listed = listed.replace("https://docs.example.org/", docs.url).replace("https://blog.example.org/", blog.url)
    (tmp_path / "sites.csv").write_text(listed)
    export, *lines, _serve = commands("Many sites", {"sites.csv": tmp_path / "sites.csv"})
    orbweave.variables.update([export[1].split("=")])
    for line in lines:
        orbweave.execute(*line)
    assert [hit.category for hit in orbweave.search("tea").hits] == ["Manuals", "Blogs"]
    assert "you@example.org" in blog.requests[0].headers["User-Agent"]


def test_an_intranet_with_a_login(website, orbweave):
    site = website({"*": Portal(chapters(1))})
    replacements = {"https://wiki.example.org/": site.url, "...": shlex.quote(PASSWORD), "user crawler": "user ann"}
    export, crawl, add_user, _serve = commands("An intranet with a login", replacements)
    orbweave.variables.update([export[1].split("=")])
    orbweave.execute(*crawl)
    orbweave.execute(*add_user, stdin="a long password")
    [bo] = orbweave.json("user", "list")
    assert orbweave.paths("nebula", groups=tuple(bo["groups"])) == ["/0"]
    assert orbweave.paths("nebula", groups=("public",)) == []


def test_an_intranet_behind_a_gateway(website, orbweave):
    def guarded(text):
        hidden = {"X-Robots-Tag": "noindex"}
        return lambda seen: Reply(text, 200 if seen.headers["X-Gateway-Token"] == "the-token" else 401, hidden)

    pages = {f"/{part}/leave": guarded(f"<title>Holiday</title><p>Holiday {part}</p>") for part in ("archive", "hr")}
    home = '<meta name="robots" content="none"><a rel="nofollow" href="/hr/leave">HR</a>' + links("/archive/leave")
    site = website({"/": guarded(home), **pages})
    export, first, second, search = commands(
        "An intranet behind a gateway", {"https://wiki.example.org/": site.url, "...": "the-token"}
    )
    orbweave.variables.update([export[1].split("=")])

    complaint = orbweave.execute(*first, ok=False).stderr
    assert "nothing was indexed" in complaint and "ignore=noindex" in complaint
    orbweave.execute(*second)
    assert re.findall(r"/(\w+)/leave", orbweave.execute(*search).stdout) == ["hr", "archive"]
    assert orbweave.paths("holiday", groups=("public",)) == []
    assert len(orbweave.paths("holiday", groups=("staff",))) == 2
