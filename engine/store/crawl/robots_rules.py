"""The robots.txt rules that a site's hosts last served, so that `why` can judge a URL that no crawl has met."""

from collections.abc import Mapping
from typing import Any

from engine.store import facts
from engine.store.database import Connection

StoredRule = list[Any]  # whether it allows, its pattern, and its line in robots.txt


def save(db: Connection, site_id: int, by_origin: Mapping[str, list[StoredRule]]) -> None:
    stored = facts.get(db, _name(site_id)) or {}
    if (merged := {**stored, **by_origin}) != stored:
        facts.put(db, _name(site_id), merged)


def of(db: Connection, site_id: int, origin: str) -> list[StoredRule]:
    return list((facts.get(db, _name(site_id)) or {}).get(origin, ()))


def erase(db: Connection, site_id: int) -> None:
    facts.erase(db, _name(site_id))


def _name(site_id: int) -> str:
    return f"robots/{site_id}"
