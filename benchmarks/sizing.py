"""What a page costs in bytes and CPU time, on PostgreSQL and OpenSearch and embedded. Linux only.

python -m benchmarks.sizing URL
"""

import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from resource import struct_rusage

import psycopg

from benchmarks.graph_memory import memory_to_rank
from benchmarks.servers import BIN, Postgres, SearchNode, Server

INDEX = "orbweave"


def orbweave(home: Path, variables: dict[str, str], *arguments: object) -> struct_rusage:
    """Run a command, and give what it and its workers used."""
    run = Server(home.parent, [BIN / "orbweave", *arguments], {"ORBWEAVE_HOME": str(home), **variables})
    _, status, usage = os.wait4(run.process.pid, 0)
    if status:
        raise SystemExit((run.folder / "log").read_text())
    return usage


def cpu_so_far(server: Server) -> float:
    """Seconds, with those of the children that have ended, as PostgreSQL's do with their connections."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def measure(url: str, folder: Path, postgres: Postgres, search: SearchNode) -> None:
    shared = {"ORBWEAVE_DATABASE_URL": postgres.url, "ORBWEAVE_ELASTICSEARCH_URL": str(search.api.base_url)}
    before = cpu_so_far(postgres), cpu_so_far(search)
    crawl = orbweave(folder / "shared", shared, "crawl", url)
    seconds = {
        "crawler": crawl.ru_utime + crawl.ru_stime,
        "PostgreSQL": cpu_so_far(postgres) - before[0],
        "OpenSearch": cpu_so_far(search) - before[1],
    }
    with psycopg.connect(postgres.url) as db:
        [(pages, links, downloaded, tables)] = db.execute(
            "SELECT (SELECT count(*) FROM pages WHERE searchable), (SELECT count(*) FROM links),"
            " (SELECT sum(bytes) FROM runs), (SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables)"
        )
    search.api.post(f"/{INDEX}/_flush")
    index = search.api.get(f"/{INDEX}/_stats/store").json()["_all"]["primaries"]["store"]["size_in_bytes"]
    rebuild = orbweave(folder / "shared", shared, "reindex")
    seconds["orbweave reindex"] = rebuild.ru_utime + rebuild.ru_stime
    orbweave(folder / "shared", shared, "backup", folder / "backup")
    orbweave(folder / "embedded", {}, "backup", "--restore", folder / "backup")
    sizes = {
        "downloaded": downloaded,
        "PostgreSQL": tables,
        "OpenSearch": index,
        "SQLite": (folder / "embedded/store.sqlite").stat().st_size,
        "embedded index": sum(file.stat().st_size for file in folder.glob("embedded/index/*/*")),
        "memory to rank the link graph": memory_to_rank(folder / "embedded"),
    }
    print(f"{pages:,} pages, with {links / pages:.0f} links each. Per page:")
    for name, size in sizes.items():
        print(f"{size / pages / 1000:8.1f} kB      {name}")
    for name, spent in seconds.items():
        print(f"{spent / pages * 1000:8.1f} ms CPU  {name}")
    print(f"Peak memory: {crawl.ru_maxrss / 1024:.0f} MiB to crawl, {rebuild.ru_maxrss / 1024:.0f} MiB to reindex.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sizing")
    parser.add_argument("url", help="a site of yours, best served on loopback")
    url = parser.parse_args().url
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        (folder := Path(scratch)).chmod(0o755)  # under root, the servers run as "nobody"
        stack.callback((search := SearchNode(folder / "search")).stop)
        stack.callback((postgres := Postgres(folder / "postgres")).stop)
        search.wait_for_green(nodes=1)
        measure(url, folder, postgres, search)


if __name__ == "__main__":
    main()
