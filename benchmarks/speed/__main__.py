"""Measure Orbweave's speed. It needs nginx, and for the searches Java and micromamba."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed.harness import Bench
from benchmarks.speed.real_sites import measure_crawls, measure_searches
from benchmarks.speed.scale import measure_changes, measure_growth, measure_politeness
from engine.search.judgments import read_judgments

PARTS = ("crawl", "search", "growth", "changes", "politeness")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("sites", type=Path, help="a folder of static sites, each in a folder with an index.html")
    parser.add_argument("--names", nargs="+", help="the sites to crawl; the last is searched (default: all, by size)")
    parser.add_argument("--queries", type=Path, help="a judgments file; without it, searches are not measured")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--pages", type=int, default=500_000, help="the size of the largest generated site")
    arguments = parser.parse_args()
    found = sorted(
        (page.parent for page in arguments.sites.glob("*/index.html")), key=lambda site: len(list(site.rglob("*")))
    )
    folders = [arguments.sites / name for name in arguments.names] if arguments.names else found
    if not folders or not set(folders) <= set(found):
        parser.error("each site needs an index.html in a folder of its own; `python -m benchmarks.sites` builds some")
    with tempfile.TemporaryDirectory() as scratch, Bench(Path(scratch)) as bench:
        bench.scratch.chmod(0o755)  # under root, OpenSearch runs as "nobody"
        if {"crawl", "search"} & set(arguments.parts):
            crawled = [measure_crawls(bench, folder) for folder in folders]
            if "search" in arguments.parts and arguments.queries:
                measure_searches(bench, *crawled[-1], list(read_judgments(arguments.queries)))
        if "growth" in arguments.parts:
            measure_growth(bench, arguments.sites, arguments.pages)
        if "changes" in arguments.parts:
            measure_changes(bench, arguments.pages // 25)
        if "politeness" in arguments.parts:
            measure_politeness(bench)


if __name__ == "__main__":
    main()
