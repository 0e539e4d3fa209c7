"""The rows of a site list as they were read, before their options are checked."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    values: dict[str, Any]


@dataclass(slots=True)
class Listing:
    entries: list[Entry] = field(default_factory=list)
    problems: dict[int, str] = field(default_factory=dict)  # by line
    notes: dict[int, str] = field(default_factory=dict)  # what was passed over, by line
