"""The pages that an operator has pinned or boosted for a query."""

from sqlalchemy import Column, Double, Table, Text, UniqueConstraint

from engine.store.tables.columns import Id, metadata

pins = Table(
    "pins",
    metadata,
    Column("id", Id, primary_key=True),
    Column("query", Text, nullable=False),  # folded
    Column("url", Text, nullable=False),
    Column("boost", Double),  # multiplies the page's score; with none, the page comes first
    Column("starts", Double),
    Column("ends", Double),
    UniqueConstraint("query", "url"),
)
