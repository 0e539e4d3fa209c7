"""The second format."""

import sqlalchemy as sa
from alembic import op

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    _add_access_tables()


def _add_access_tables() -> None:
    op.create_table(
        "regrouped_sites",
        sa.Column("site_id", Id, primary_key=True, autoincrement=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("written_version", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "withheld_pages",
        sa.Column(
            "page_id", Id, sa.ForeignKey("marks.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False
        ),
        sa.Column("whole", sa.Boolean, nullable=False),
    )
