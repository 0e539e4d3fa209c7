"""What all tables share. Times are seconds since the epoch, in `Double` columns."""

from typing import Any

from sqlalchemy import BigInteger, Column, ForeignKey, Integer, MetaData

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite's INTEGER has 64 bits already, and only under that name is a primary key the row id.
Id = BigInteger().with_variant(Integer, "sqlite")


def owner(name: str, table: str, **options: Any) -> Column[int]:
    """A foreign key whose row is deleted together with the row that it refers to."""
    return Column(name, Id, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)
