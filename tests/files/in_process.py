"""Commands run in the test's own process, which saves a second of start-up for each."""

import io
import os
import subprocess
import sys
from unittest.mock import patch

from engine.cli.app import main
from tests.support.installation import Installation


class InProcess(Installation):
    def run(self, *arguments, ok=True, stdin=""):
        given = {"stdin": stdin.encode(), "stdout": b"", "stderr": b""}
        streams = {name: io.TextIOWrapper(io.BytesIO(content), "utf-8") for name, content in given.items()}
        argv, status = ["orbweave", *map(str, arguments)], 0
        with patch.multiple(sys, argv=argv, **streams), patch.dict(os.environ, self.variables):
            try:
                main()
            except SystemExit as ending:
                status = ending.code or 0
        for name in ("stdout", "stderr"):
            streams[name].seek(0)
        result = subprocess.CompletedProcess(argv, status, streams["stdout"].read(), streams["stderr"].read())
        assert (status == 0) == ok, result
        return result
