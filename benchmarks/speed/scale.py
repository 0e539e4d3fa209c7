"""A generated site at two sizes, one that changes, and many slow sites at once."""

import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.generated import GeneratedSite
from benchmarks.graph_memory import memory_to_rank
from benchmarks.many_sites import Sites
from benchmarks.speed.harness import Bench, Home, Nginx, api_request, cost, latencies, p95, report
from engine.crawl.host_pace import GENTLE_DELAY
from engine.store.database import STORE_FILE

GROWTH = 5
ADDED_PAGES = CHANGED_PAGES = 100
CLIENTS = 8
SLOW_SITES, PAGES_PER_SLOW_SITE, LATENCY = 200, 50, 0.2


def measure_growth(bench: Bench, sites: Path, pages: int) -> None:
    sizes = pages // GROWTH, pages
    servers = [bench.serve(_generated(sites, size)) for size in sizes]
    homes = [bench.home(f"home-{size}") for size in sizes]
    small, large = (home.crawl(nginx.url) for home, nginx in zip(homes, servers, strict=True))
    detail = f"{large.seconds:.0f} s against {small.seconds:.0f} s"
    report(f"{pages:,} pages against {sizes[0]:,}", f"{large.seconds / small.seconds:.1f} times the time", detail)
    report("their peak memory", f"{large.memory / 1e6:.0f} MB", f"against {small.memory / 1e6:.0f} MB")
    _measure_adding(bench, homes[1], servers[1], GeneratedSite(pages))
    memory = memory_to_rank(homes[0].folder) / sizes[0]
    report("memory to rank the link graph", f"{memory:.0f} bytes a page", f"of {sizes[0]:,}")


def _generated(sites: Path, pages: int) -> Path:
    """The folder of a generated site. It is kept for the next run, since writing it takes minutes."""
    if not (folder := sites / "generated" / str(pages)).exists():
        GeneratedSite(pages).write(draft := folder.with_suffix(".draft"))
        draft.rename(folder)
    return folder


def _measure_adding(bench: Bench, large: Home, large_server: Nginx, large_site: GeneratedSite) -> None:
    """Add a small site whose pages each link to a page of the large one."""
    site, folder = GeneratedSite(ADDED_PAGES, seed=1), bench.scratch / "added"
    site.write(folder)
    for number in range(ADDED_PAGES):
        target = number * (large_site.pages // ADDED_PAGES)
        link = f'<a href="{large_server.url}{large_site.path(target)[1:]}">{site.titles[number]}</a>'
        file = folder / site.path(number)[1:]
        file.write_text(file.read_text().replace("</main>", f"<p>{link}</p></main>"))
    url = bench.serve(folder).url
    alone, beside = bench.home("empty").crawl(url).seconds, large.crawl(url).seconds
    detail = f"{beside:.1f} s against {alone:.1f} s in an empty home"
    report(f"adding {ADDED_PAGES} pages to those", f"{beside / alone:.1f} times the time", detail)


def measure_changes(bench: Bench, pages: int) -> None:
    site, folder = GeneratedSite(pages), bench.scratch / "changing"
    site.write(folder)
    nginx, home = bench.serve(folder), bench.home("changed")
    home.crawl(nginx.url)
    site.change(folder, CHANGED_PAGES)
    before, again = _signals(home), home.crawl(nginx.url)
    written = re.findall(r"'index/written': (\d+)", (bench.scratch / f"{home.folder.name}-crawl/log").read_text())[-1]
    detail = f"{len(_signals(home) - before):,} signal rows; {again.seconds:.0f} s, {again.memory / 1e6:.0f} MB"
    report(f"{pages:,} pages after {CHANGED_PAGES} changed", f"{int(written):,} index writes", detail)

    site.change(folder, pages // 20, revision=2)
    _search_during_crawl(home, nginx, site.queries(2000))


def _signals(home: Home) -> set[Any]:
    with closing(sqlite3.connect(home.folder / STORE_FILE)) as db:
        return set(db.execute("SELECT * FROM signals"))


def _search_during_crawl(home: Home, nginx: Nginx, queries: list[str]) -> None:
    """Each client sends its next query as soon as it has an answer, until the crawl has ended."""
    with home.serving() as port:
        latencies(port, [api_request(query) for query in queries[:50]])
        crawl = home.start_crawl(nginx.url)

        def client(number: int) -> list[float]:
            own, taken = [api_request(query) for query in queries[number::CLIENTS]], list[float]()
            while crawl.process.poll() is None:
                taken += latencies(port, own)
            return taken

        with ThreadPoolExecutor(CLIENTS) as clients:
            taken = [latency for some in clients.map(client, range(CLIENTS)) for latency in some]
        cost(lambda: crawl)
    report(
        f"search p95, {CLIENTS} clients, during a crawl", f"{p95(taken):.0f} ms", f"{len(taken):,} searches, no error"
    )


def measure_politeness(bench: Bench) -> None:
    sites = Sites(SLOW_SITES, PAGES_PER_SLOW_SITE, LATENCY)
    home = bench.home("polite", ORBWEAVE_POLITE_LOOPBACK="true", ORBWEAVE_CONTACT="job-0")
    (listing := bench.scratch / "sites.txt").write_text("\n".join(sites.homes))
    cost(lambda: home.start("orbweave", "site", "import", listing))
    seconds = home.crawl(None).seconds
    if len(sites.served) != SLOW_SITES * PAGES_PER_SLOW_SITE:
        raise SystemExit(f"Only {len(sites.served):,} pages were fetched.")
    # The pages, robots.txt and the sitemap, with a gap between each two.
    dictated = (PAGES_PER_SLOW_SITE + 1) * GENTLE_DELAY + LATENCY
    detail = f"{seconds:.1f} s against {dictated:.1f} s, for {PAGES_PER_SLOW_SITE} pages each"
    report(f"{SLOW_SITES} slow sites, politely", f"{seconds / dictated:.2f} times the time", detail)
