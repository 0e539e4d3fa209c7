"""The robots.txt rules that a site's hosts last served, so that `why` can judge a URL that no crawl has met."""

from collections.abc import Mapping

from engine.crawl.robots import Robots, Rule
from engine.errors import printable
from engine.store import facts
from engine.store.database import Connection


def save(db: Connection, site_id: int, by_origin: Mapping[str, Robots]) -> None:
    stored = facts.get(db, _name(site_id)) or {}
    read = {
        origin: [[rule.allows, rule.pattern, printable(rule.line)] for rule in robots.rules]
        for origin, robots in by_origin.items()
    }
    if stored | read != stored:
        facts.put(db, _name(site_id), stored | read)


def of(db: Connection, site_id: int, origin: str) -> Robots:
    return Robots([Rule(*rule) for rule in (facts.get(db, _name(site_id)) or {}).get(origin, ())])


def erase(db: Connection, site_id: int) -> None:
    facts.erase(db, _name(site_id))


def _name(site_id: int) -> str:
    return f"robots/{site_id}"
