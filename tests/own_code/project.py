"""A user's copy of the project, or another Scrapy project, in a folder outside the checkout."""

import re
import shutil
import textwrap

from tests.support import fork_server
from tests.support.installation import BIN, PROJECT

_DOC = (PROJECT / "docs/own-code.md").read_text()
DOC_FILES = dict(re.findall(r"```python\n# (\S+?\.py).*?\n(.*?)```", _DOC, re.DOTALL))
[DOC_COMMANDS] = re.findall(r"\n\n```\n(.*?)```", _DOC, re.DOTALL)


class Project:
    def __init__(self, folder, installation):
        self.folder, self._installation = folder, installation

    @classmethod
    def copy_of_ours(cls, folder, installation):
        for package in ("spiders", "pipelines"):
            shutil.copytree(PROJECT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(PROJECT / "scrapy.cfg", folder)
        return cls(folder, installation)

    def add(self, name, code):
        """Add code to the end of a file."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(textwrap.dedent(code))

    def scrapy(self, *arguments, status=0, first_on_path=True):
        """Run `scrapy` in the folder. Its log may hold tracebacks."""
        script = self.folder.parent / "enter_project.py"
        entries = [str(self.folder)] if first_on_path else []
        script.write_text(f"import os, sys\nos.chdir({str(self.folder)!r})\nsys.path[:0] = {entries!r}\n")
        environment = self._installation.environment
        result = fork_server.run([BIN / "scrapy", *arguments], environment, PROJECT, startup_script=script)
        assert result.returncode == status, result.stdout + result.stderr
        return result
