"""Write a small store of the current format, as SQL, beside this file. Never rewrite a released one."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from engine.store.database import STORE_FILE
from engine.store.schema import VERSIONS
from tests.support.installation import Installation
from tests.support.website import Website, links, many_pages, redirect

with tempfile.TemporaryDirectory() as home:
    orbweave, site = Installation(Path(home)), Website(many_pages(12))
    site.pages["/"] += links("/moved", "/copy") + ' <a href="/zh">pelican</a>'
    site.pages |= {"/moved": redirect("/p0"), "/copy": site.pages["/p0"], "/zh": "<title>说明</title>档案管理"}
    orbweave.crawl(site, name="fixture", weight=2, exclude="/private/")
    site.pages |= {f"/p{n}": "Closed for maintenance" if n % 2 else None for n in range(1, 12)}
    orbweave.crawl(site)
    orbweave.run("pin", "add", "common", site.at("/p7"))
    with closing(sqlite3.connect(Path(home, STORE_FILE))) as db:
        db.execute("DELETE FROM facts WHERE name = 'index'")  # it names this machine's index
        Path(__file__).with_name(f"{VERSIONS[-1]}.sql").write_text("\n".join(db.iterdump()) + "\n")
