"""What searchers and operators say about results. No address of a searcher is stored."""

from sqlalchemy import Boolean, Column, Double, Integer, Table, Text

from engine.store.tables.columns import Id, metadata, owner

searches = Table(
    "searches",
    metadata,
    Column("id", Id, primary_key=True),
    Column("query", Text, nullable=False),
    Column("total", Integer, nullable=False),
    Column("at", Double, nullable=False, index=True),
)

clicks = Table(
    "clicks",
    metadata,
    Column("id", Id, primary_key=True),
    owner("page_id", "pages", index=True),
    Column("query", Text, nullable=False),
    Column("position", Integer, nullable=False),  # from 1
    Column("client", Text, nullable=False),  # an opaque token that tells one searcher from another
    Column("quick_return", Boolean, nullable=False, default=False),
    Column("at", Double, nullable=False, index=True),
)
