"""The Makefile and the pins, with a stand-in for .venv that shows what it is asked to run."""

import json
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.installation import PROJECT


@pytest.fixture
def make(tmp_path):
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy(PROJECT / name, tmp_path)
    command = [shutil.which("make"), "--silent"]
    return lambda *words: subprocess.run([*command, *words], cwd=tmp_path, env={}, capture_output=True, text=True)


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{sys.executable}\nimport json, sys\n{text}")
    path.chmod(0o755)
    return path


def test_a_url_reaches_the_program_as_it_was_typed(make, tmp_path):
    script(tmp_path / ".venv/bin/python", "print(json.dumps(sys.argv[1:]))")
    for name in ("bin/pip", "has-orbweave"):
        (tmp_path / ".venv" / name).touch()
    url = """http://127.0.0.1/a b?x=$HOME&y=$(error no);z=`false`&q="it's"#top"""
    assert json.loads(make("run", f"URL={url}", "PORT=81").stdout) == ["-m", "example", "--port", "81", "--", url]
    assert json.loads(make("run").stdout) == ["-m", "example"]


def test_an_old_python_is_named_before_anything_is_made(make, tmp_path):
    old = script(tmp_path / "python", "print('Python 3.9.2') if '--version' in sys.argv else sys.exit(1)")
    done = make("install", f"PYTHON={old}")
    assert "needs Python 3.11 or later, and found: Python 3.9.2" in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (PROJECT / "requirements.txt").read_text(), re.MULTILINE))
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in map(Requirement, group):
            pin = pins.get(canonicalize_name(wanted.name))
            assert pin and pin in wanted.specifier, f"{wanted} is pinned to {pin}: run `make requirements`"
