"""Real worker processes, and a format from another package whose parser does as each file tells it."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import engine
from engine.document import Kind, Resource
from engine.errors import Unavailable
from engine.extract.pool import ExtractionPool

PLUGIN = """
import os, re, sys
from engine.document import Document, Kind
from engine.extract.interface import Format

FORMAT = Format("whim", Kind.DOCUMENT, "whims:read", ("application/x-whim",))

def read(resource):
    print("Parsers are chatty.")
    match resource.body:
        case b"hang":
            os.write(2, b"hanging\\n")
            re.fullmatch("(a+)+b", "a" * 99)
        case b"crash":
            os.abort()
        case b"eat":
            bytearray(2**31)
    return Document(text=str(os.getpid()), keywords=" ".join({"scrapy", "pydantic", "numpy"} & set(sys.modules)))
"""


@pytest.fixture(autouse=True)
def plugin(tmp_path, monkeypatch):
    folder = tmp_path / "packages"
    (folder / "whims-1.dist-info").mkdir(parents=True)
    (folder / "whims-1.dist-info/METADATA").write_text("Name: whims\nVersion: 1\n")
    (folder / "whims-1.dist-info/entry_points.txt").write_text("[orbweave.formats]\nwhim = whims:FORMAT\n")
    (folder / "whims.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(folder)
    return folder


def whim(body=b""):
    return Resource("http://site.test/notes.whim", body, {"content-type": "application/x-whim"})


def page(text):
    return Resource("http://site.test/", f"<p>{text}".encode(), {"content-type": "text/html"})


def run(scenario, workers=1, **limits):
    async def main():
        pool = ExtractionPool(workers, **limits)
        pool.start()
        try:
            return await asyncio.wait_for(scenario(pool), 120)
        finally:
            await pool.close()

    return asyncio.run(main())


def together(resources):
    return lambda pool: asyncio.gather(*map(pool.extract, resources))


def test_each_resource_gets_its_own_document():
    texts = [str(number) * (1_000_000 if number % 10 == 0 else 1) for number in range(40)]
    assert [document.text for document in run(together(map(page, texts)), workers=2)] == texts


def test_a_light_worker_reads_a_format_of_another_package():
    [document] = run(together([whim()]))
    assert (document.kind, document.filetype, document.problem, document.keywords) == (Kind.DOCUMENT, "whim", None, "")


def test_a_second_worker_starts_only_for_a_backlog():
    async def scenario(pool):
        calm = [await pool.extract(whim()) for _ in range(20)]
        rush = await together([whim()] * 100)(pool)
        return [len({document.text for document in documents}) for documents in (calm, rush)]

    assert run(scenario, workers=2) == [1, 2]


@pytest.mark.parametrize(("cores", "lasting_seconds", "workers"), [(2, 1000, 1), (2, 0, 2), (3, 1000, 2), (1, 0, 1)])
def test_a_worker_shares_the_crawlers_core_only_for_a_lasting_backlog(monkeypatch, cores, lasting_seconds, workers):
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    monkeypatch.setattr("engine.extract.pool.LASTING_SECONDS", lasting_seconds)
    assert len({document.text for document in run(together([whim()] * 300), workers=None)}) == workers


@pytest.mark.parametrize(("body", "cause"), [(b"hang", "5 seconds"), (b"crash", "crashes"), (b"eat", "memory")])
def test_a_bad_file_costs_that_file_alone(body, cause):
    before, bad, *after = run(together([page("a"), whim(body), *[page("b")] * 12]), seconds=5)
    assert cause in bad.problem
    assert bad.title == "notes.whim"
    assert [document.text for document in (before, *after)] == ["a", *"b" * 12]


@pytest.mark.parametrize(("sent", "survives"), [(signal.SIGINT, True), (signal.SIGKILL, False)])
def test_a_signal_to_a_worker_costs_nothing(sent, survives):
    async def scenario(pool):
        first = await pool.extract(whim())
        os.kill(int(first.text), sent)
        return first, await pool.extract(whim())

    first, second = run(scenario)
    assert second.problem is None
    assert (first.text == second.text) == survives


def test_a_cancelled_job_does_not_shift_the_answers():
    async def scenario(pool):
        abandoned = asyncio.ensure_future(pool.extract(page("a")))
        await asyncio.sleep(0)
        abandoned.cancel()
        return await pool.extract(page("b"))

    assert run(scenario).text == "b"


def test_workers_that_cannot_start_are_an_error_and_no_fault_of_the_page(plugin):
    (plugin / "engine.py").write_text("raise SystemExit(3)")
    with pytest.raises(Unavailable, match="status 3"):
        run(together([page("a")]))


def test_a_busy_worker_dies_with_its_parent(plugin):
    script = f"""
import asyncio, sys
sys.path.append({str(plugin)!r})
from engine.extract.pool import ExtractionPool, Resource
asyncio.run(ExtractionPool(seconds=100).extract({whim(b"hang")!r}))"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as parent:
        assert parent.stderr.readline() == b"hanging\n"
        parent.kill()
        # The pipe ends only when the worker, which shares it, has gone too.
        assert parent.communicate(timeout=30)[1] == b""


def test_workers_run_from_an_egg_under_a_memory_cap_and_ignore_the_working_directory(tmp_path):
    source = Path(engine.__file__).parent
    with zipfile.ZipFile(egg := tmp_path / "project.egg", "w") as archive:
        for path in source.rglob("*.py"):
            text = path.read_text().replace("MAX_TITLE_LENGTH = 300", "MAX_TITLE_LENGTH = 3")
            archive.writestr(str(path.relative_to(source.parent)), text)
    (tmp_path / "selectolax.py").write_text("raise SystemExit(3)")
    french = page("<title>Bibliothèque</title>Elle ouvre à neuf heures et les lecteurs peuvent y emprunter des livres.")
    script = f"""
import asyncio, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
sys.path.insert(0, {str(egg)!r})
from engine.extract.pool import ExtractionPool, Resource
document = asyncio.run(ExtractionPool().extract({french!r}))
print(document.title, document.language)"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "Bib fr\n", result.stderr


def test_a_worker_leaves_in_silence_when_its_greeting_is_never_read():
    ours, theirs = socket.socketpair()
    script = f"from engine.workers.process import serve; serve({theirs.fileno()}, (), 5, 2**30)"
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "pass_fds": [theirs.fileno()]}
    with theirs, subprocess.Popen([sys.executable, "-c", script], **pipes) as worker:
        with ours:
            ours.recv(1, socket.MSG_PEEK)
        assert (worker.stderr.read(), worker.wait()) == (b"", 0)
