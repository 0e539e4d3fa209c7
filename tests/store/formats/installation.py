"""Have a release write a small installation, and keep it beside this file. Never rewrite a released one.

    python -m tests.store.formats.installation PATH/TO/orbweave NAME POSTGRES_URL

The archive NAME.tar.xz holds the home folder with its index, a backup of it, a dump of the same store after
`orbweave move` to the empty database at POSTGRES_URL, and what the release itself said about its content.
"""

import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import httpx

from tests.support.installation import PROJECT
from tests.support.website import Website

PASSWORD = "correct horse"
_FOLDER = Path(tempfile.gettempdir(), "orbweave")


def main(program, name, database_url):
    _FOLDER.mkdir()
    environment = {**os.environ, "ORBWEAVE_HOME": str(_FOLDER / "home")}

    def run(*arguments, stdin="", **variables):
        options = {"env": environment | variables, "cwd": _FOLDER, "capture_output": True, "text": True}
        return subprocess.run([program, *arguments], input=stdin, check=True, **options).stdout

    example = PROJECT / "example/site"
    pages = {f"/{file.relative_to(example)}": file.read_text() for file in example.rglob("*.html")}
    site = Website(pages | {"/": pages["/index.html"], "/zh/": pages["/zh/index.html"]})
    private = Website({"/": "<title>Suppliers</title><p>Prices agreed with the Yunnan cooperative</p>"})
    run("crawl", site.url, "--name", "tea")
    site.pages["/water.html"] = site.pages["/water.html"].replace("</h1>", "</h1><p>Snowmelt is soft.</p>")
    run("crawl", site.url)
    run("crawl", private.url, "--name", "suppliers", "--groups", "staff")
    run("user", "add", "ann", "--admin", "--groups", "staff", stdin=PASSWORD)
    token = run("user", "token", "ann", "--label", "scripts").strip()
    run("pin", "add", "tea", site.at("/storage.html"))
    _search_and_click(program, environment)
    said = {
        "token": token,
        "url": site.url,
        "users": json.loads(run("user", "list", "--json")),
        "why": json.loads(run("why", site.at("/water.html"), "--json")),
        "export": [json.loads(line) for line in run("export", "--protected").splitlines()],
    }
    (_FOLDER / "said.json").write_text(json.dumps(said))
    _forget_this_machine(_FOLDER / "home/store.sqlite")
    run("backup", "backup")
    shutil.copytree(_FOLDER / "home", _FOLDER / "moved")
    run("move", ORBWEAVE_HOME=str(_FOLDER / "moved"), ORBWEAVE_DATABASE_URL=database_url)
    dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", database_url], text=True)
    (_FOLDER / "postgres.sql").write_text(re.sub(r"(?m)^\\.*\n", "", dump).replace(socket.gethostname(), "example"))
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz"), "x:xz") as archive:
        for part in ("home", "backup", "postgres.sql", "said.json"):
            archive.add(_FOLDER / part, part)
    shutil.rmtree(_FOLDER)


def _search_and_click(program, environment):
    command = [program, "serve", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+/", server.stdout.readline())[0]
            with httpx.Client(base_url=url, timeout=60) as client:
                hit = client.get("/api/search", params={"q": "oolong"}).json()["hits"][0]
                client.post("/api/click", params={"id": hit["id"], "position": 1, "q": "oolong"}).raise_for_status()
        finally:
            server.terminate()


def _forget_this_machine(store_file):
    with closing(sqlite3.connect(store_file, isolation_level=None)) as db:
        db.execute("UPDATE facts SET value = replace(value, ?, 'example') WHERE name = 'index'", [socket.gethostname()])
        db.execute("VACUUM")


if __name__ == "__main__":
    main(*sys.argv[1:])
