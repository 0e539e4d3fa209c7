"""The fields that are not built in, and the operator's rules for reading fields."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text

from engine.store.tables.columns import Id, metadata

fields = Table(
    "fields",
    metadata,
    Column("name", Text, primary_key=True),
    Column("type", Text, nullable=False),
    Column("slot", Integer, nullable=False, unique=True),
    Column("origin", Text, nullable=False),
)

field_rules = Table(
    "field_rules",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),  # of a row in `fields`, or of a built-in field
    Column("source", Text, nullable=False),
    Column("expression", Text, nullable=False),
    Column("site_id", Id, ForeignKey("sites.id", ondelete="CASCADE")),  # NULL is every site
)
