"""Crawls a generated shop with no configuration, checks its filters and counts, and times searches with facets.

    python -m benchmarks.shop FOLDER [--products 20000] [--cluster URL]

The crawl is kept in FOLDER, so a second run only measures. With --cluster, a copy of it is indexed there.
"""

import argparse
import random
import shutil
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks import shop_site
from benchmarks.shop_site import Product
from benchmarks.speed.harness import Home, Nginx, cost
from engine.config import load_settings
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.store.database import Store

ROUNDS = 4


def mismatches(searcher: Searcher, stock: list[Product], trials: int) -> Iterator[str]:
    """Compares searches for two brands and a range of prices with what the generator made."""
    chance = random.Random(2)
    for _ in range(trials):
        brands, low = chance.sample(shop_site.BRANDS[:8], 2), chance.choice([0, 20, 49.99])
        high, falling = low + chance.choice([30, 500]), chance.random() < 0.5
        query = f'brand:"{brands[0].lower()}" brand:"{brands[1].upper()}" price:{low}..{high}'
        results = searcher.search(SearchRequest(query, sort="-price" if falling else "price", limit=50, facets=True))
        of_brands = [one for one in stock if one.brand in brands]
        in_range = [one for one in stock if low <= one.price <= high]
        wanted = [one for one in of_brands if low <= one.price <= high]
        counts = {name: {one.value: one.count for one in values} for name, values in results.facets.items()}
        ranges = {value: tuple(map(float, value.split("..<"))) for value in counts["price"]}
        checks = {
            "total": (results.total, len(wanted)),
            "order": (
                [hit.fields["price"] for hit in results.hits],
                sorted((one.price for one in wanted), reverse=falling)[:50],
            ),
            "pictures": (sum("image" in hit.fields for hit in results.hits), len(results.hits)),
            "brand": (counts["brand"], Counter(one.brand for one in in_range)),
            "tags": (counts.get("tags", {}), Counter(tag for one in wanted for tag in (one.kind, one.material))),
            "price": (
                counts["price"],
                {value: sum(a <= one.price < b for one in of_brands) for value, (a, b) in ranges.items()},
            ),
            "all prices": (sum(counts["price"].values()), len(of_brands)),
        }
        yield from (
            f"{query}: {name} is {found}, not {made}" for name, (found, made) in checks.items() if found != made
        )


def print_times(searcher: Searcher, stock: list[Product]) -> None:
    """The searches are shuffled, so that load and warm caches favour no kind. The first round only warms up."""
    queries = [*shop_site.KINDS, *(f"{one.material} {one.kind}" for one in stock[:30])]
    queries += [one.description.split()[0] for one in stock[:10]]
    kinds = {
        "plain": lambda query: SearchRequest(query),
        "all facets": lambda query: SearchRequest(query, facets=True),
        "all facets, two filters, by price": lambda query: SearchRequest(
            query, filters=("brand:Mirabel", "price:20..200"), sort="price", facets=True
        ),
    }
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    searches, chance = [(kind, make(query)) for kind, make in kinds.items() for query in queries], random.Random(3)
    for _ in range(ROUNDS + 1):
        for kind, request in chance.sample(searches, len(searches)):
            wall, cpu = time.perf_counter(), time.process_time()
            searcher.search(request)
            times[kind, "wall"].append(time.perf_counter() - wall)
            times[kind, "own CPU"].append(time.process_time() - cpu)
    p95 = {key: statistics.quantiles(taken[len(queries) :], n=20)[-1] for key, taken in times.items()}
    for (kind, clock), seconds in p95.items():
        print(f"p95, {kind}, {clock}: {seconds * 1000:.1f} ms, {seconds / p95['plain', clock]:.2f} times plain")


def crawl(folder: Path, stock: list[Product]) -> None:
    for path, content in shop_site.pages(stock).items():
        (file := folder / f"site{path}").parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    server = Nginx(folder / "nginx", folder / "site")
    try:
        Home(folder / "embedded", {"ORBWEAVE_EMBEDDING_MODEL": "off"}).crawl(server.url)
    finally:
        server.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--products", type=int, default=20_000)
    parser.add_argument("--cluster", help="the URL of a cluster, which gets the index orbweave-shop")
    options = parser.parse_args()
    folder, stock = options.folder.resolve(), shop_site.products(options.products)
    home, variables = folder / "embedded", {"ORBWEAVE_EMBEDDING_MODEL": "off", "ORBWEAVE_CACHE_SIZE": "0"}
    if not home.exists():
        crawl(folder, stock)
    if options.cluster:
        variables |= {"ORBWEAVE_ELASTICSEARCH_URL": options.cluster, "ORBWEAVE_INDEX": "orbweave-shop"}
        if not (home := folder / "cluster").exists():
            shutil.copytree(folder / "embedded", home)
            cost(lambda: Home(home, variables).start("orbweave", "reindex"))
    with Store(load_settings(variables | {"ORBWEAVE_HOME": str(home)})) as store, closing(Searcher(store)) as searcher:
        wrong = list(mismatches(searcher, stock, 20))
        print("\n".join(wrong) or "All totals, orders and counts of 20 searches match the generator's.")
        print_times(searcher, stock)
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()
