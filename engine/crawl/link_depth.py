"""Computes each page's depth: the shortest path of links from the site's start page or sitemaps."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Route(NamedTuple):
    depth: int
    found_on: int | None


def shortest_routes(roots: Iterable[int], links_of: Callable[[int], Iterable[tuple[int, int]]]) -> dict[int, Route]:
    """The route to each page that the roots reach. `links_of` gives a page's targets, each with a step of 0 or 1."""
    routes = dict.fromkeys(roots, Route(0, None))
    waiting = deque(routes)
    done = set()
    while waiting:
        source = waiting.popleft()
        if source in done:
            continue
        done.add(source)
        depth = routes[source].depth
        for target, step in links_of(source):
            if target not in routes or depth + step < routes[target].depth:
                routes[target] = Route(depth + step, source)
                (waiting.append if step else waiting.appendleft)(target)
    return routes
