"""Saves the robots.txt rules that a crawl has read, and loads them again for `why`."""

from collections.abc import Mapping

from engine.crawl.robots import Robots, Rule
from engine.errors import printable
from engine.store.crawl import robots_rules
from engine.store.database import Connection


def save(db: Connection, site_id: int, by_origin: Mapping[str, Robots]) -> None:
    rules = {
        origin: [[rule.allows, rule.pattern, printable(rule.line)] for rule in robots.rules]
        for origin, robots in by_origin.items()
    }
    robots_rules.save(db, site_id, rules)


def load(db: Connection, site_id: int, origin: str) -> Robots:
    return Robots([Rule(*rule) for rule in robots_rules.of(db, site_id, origin)])
