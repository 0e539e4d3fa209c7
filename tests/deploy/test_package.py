"""Orbweave as pip installs it, away from its checkout."""

import json
import subprocess
import sys

import pytest


@pytest.mark.needs("git")
def test_installed_from_git_it_crawls_and_searches_in_any_folder(
    source, shipped, bare_python, website, orbweave, tmp_path
):
    def run(*command, cwd=tmp_path):
        done = subprocess.run(command, cwd=cwd, env=orbweave.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for step in (("init",), ("add", "."), ("commit", "-m", "Source")):
        run(*git, *step, cwd=source)
    offline = ("--no-deps", "--no-index", "--no-build-isolation")
    run(sys.executable, "-m", "pip", "wheel", *offline, f"git+{source.as_uri()}")
    run(bare_python, "-m", "pip", "install", *offline, "--ignore-installed", "--no-compile", *tmp_path.glob("*.whl"))
    installed = next(bare_python.parents[1].glob("lib/*/site-packages"))
    assert {name for name in shipped if not (installed / name).exists()} == set()

    site = website({"/": '<a href="/tea">more</a>', "/tea": "<title>Oolong</title>乌龙茶的冲泡方法"})
    run(bare_python.with_name("orbweave"), "crawl", site.url)
    found = json.loads(run(bare_python.with_name("orbweave"), "search", "乌龙茶", "--json"))
    assert [hit["url"] for hit in found["hits"]] == [site.at("/tea")]
