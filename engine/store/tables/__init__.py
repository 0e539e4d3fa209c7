"""The store's tables, by subject. Any change to them needs a migration."""

from engine.store.tables import access, accounts, crawl, feedback, fields, ocr, pins, scheduling, signals, vectors
from engine.store.tables.columns import metadata

__all__ = [
    "access",
    "accounts",
    "crawl",
    "feedback",
    "fields",
    "metadata",
    "ocr",
    "pins",
    "scheduling",
    "signals",
    "vectors",
]
