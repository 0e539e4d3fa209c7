"""Runs the commands of the recipes for a docs site in CI and for an intranet."""

import re
import shlex

from tests.docs_sites.test_versions import manual
from tests.support.installation import PROJECT
from tests.support.website import Reply, links


def commands(heading, replacements):
    section = (PROJECT / "docs/recipes.md").read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    text = "".join(re.findall(r"```\n(.*?)```", section, re.DOTALL))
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


def test_an_intranet(website, orbweave):
    def guarded(text):
        hidden = {"X-Robots-Tag": "noindex"}
        return lambda seen: Reply(text, 200 if seen.headers["X-Gateway-Token"] == "the-token" else 401, hidden)

    pages = {f"/{part}/leave": guarded(f"<title>Holiday</title><p>Holiday {part}</p>") for part in ("archive", "hr")}
    home = '<meta name="robots" content="none"><a rel="nofollow" href="/hr/leave">HR</a>' + links("/archive/leave")
    site = website({"/": guarded(home), **pages})
    export, first, second, search = commands("An intranet", {"https://wiki.example.org/": site.url, "...": "the-token"})
    orbweave.variables.update([export[1].split("=")])

    complaint = orbweave.execute(*first, ok=False).stderr
    assert "nothing was indexed" in complaint and "ignore=noindex" in complaint
    orbweave.execute(*second)
    assert re.findall(r"/(\w+)/leave", orbweave.execute(*search).stdout) == ["hr", "archive"]
    assert orbweave.paths("holiday", groups=("public",)) == []
    assert len(orbweave.paths("holiday", groups=("staff",))) == 2
