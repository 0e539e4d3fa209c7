"""How much work waits in one follow-up queue."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Backlog:
    count: int
    description: str  # what is counted, as in "Scanned pages waiting for OCR"
    obstacle: str | None = None  # why the work can't be done on this machine, and how to change that
    examples: tuple[str, ...] = ()  # a few of the URLs that wait
