"""The embedded index under other processes, crashes and damage."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.errors import BrokenIndex
from tests.search.shelf import page
from tests.support.installation import PROJECT

PRELUDE = """
import os, resource, signal, sys
from engine.config import load_settings
from engine.index.backend_choice import open_backend
from tests.search.shelf import page
backend = open_backend(load_settings())
"""


def start(shelf, code):
    command = [sys.executable, "-c", PRELUDE + code]
    return subprocess.Popen(command, env=shelf.installation.environment, cwd=PROJECT, stderr=subprocess.PIPE, text=True)


def folders(shelf):
    return [path for path in (shelf.store.settings.home / "index").iterdir() if path.is_dir()]


def test_processes_take_turns_to_write_while_threads_search(embedded):
    embedded.put(first="apple")
    code = "for n in range(8):\n with backend.writer() as w: w.write([page(f'{os.getpid()}-{n}', 'apple')], [])"
    writers = [start(embedded, code) for _ in range(2)]

    def watch(_):
        totals = []
        while any(writer.poll() is None for writer in writers):
            totals.append(embedded.search("apple", page=2).total)
            time.sleep(0.01)
        return totals

    with ThreadPoolExecutor(2) as pool:
        assert all(totals == sorted(totals) for totals in pool.map(watch, range(2)))
    assert [writer.communicate()[1] for writer in writers] == ["", ""]
    assert embedded.backend.count() == 17


@pytest.mark.parametrize("way", ["writer", "rebuild"])
def test_a_killed_writer_leaves_the_last_commit_and_no_lock(embedded, way):
    embedded.put(kept="apple")
    start(
        embedded, f"with backend.{way}() as w: w.write([page('lost', 'apple')], []); os.kill(os.getpid(), 9)"
    ).communicate()
    embedded.put(later="apple")
    embedded.finds({"apple": "kept later"})
    assert len(folders(embedded)) == 1


@pytest.mark.parametrize("way", ["writer", "rebuild"])
def test_a_disk_that_takes_no_more_is_an_outage_that_loses_nothing(embedded, way):
    embedded.put(kept="apple")
    full = "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))\n"
    code = f"with backend.{way}() as w: w.write([page(str(n), os.urandom(9000).hex()) for n in range(200)], [])"
    assert "Unavailable: Can't write the index" in start(embedded, full + code).communicate()[1]
    embedded.put(later="apple")
    embedded.finds({"": "kept later"})


def test_a_small_index_is_one_segment_so_that_it_scores_alike_every_time(embedded):
    with embedded.backend.rebuild(500) as writer:
        writer.write([page(str(n), "red wine list " * 300) for n in range(500)], [])
    [folder] = folders(embedded)
    assert len(list(folder.glob("*.idx"))) == 1


def test_a_damaged_or_outdated_index_is_named_as_such(embedded):
    embedded.put(a="apple")
    [folder] = folders(embedded)
    for condition, damage in {
        "damaged": lambda: (folder / "meta.json").write_text("{"),
        "outdated": lambda: (folder.parent / "live").write_text("layout0-a"),
    }.items():
        damage()
        assert embedded.backend.identity() is None
        with pytest.raises(BrokenIndex, match=condition):
            embedded.backend.reader()
    embedded.put(b="apple")
    assert embedded.names("apple") == ["b"]
