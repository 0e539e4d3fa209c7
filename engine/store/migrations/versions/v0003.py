"""The third format, in which each site is indexed and ranked by itself."""

import sqlalchemy as sa
from alembic import op

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    _add_sites_to_marks()
    _add_handovers()
    _add_site_rankings()


def _add_sites_to_marks() -> None:
    op.add_column("marks", sa.Column("site_id", Id, nullable=False, server_default="0"))
    op.execute(
        "UPDATE marks SET site_id = coalesce((SELECT site_id FROM pages WHERE pages.id = marks.page_id),"
        " (SELECT site_id FROM signals WHERE signals.page_id = marks.page_id), 0)"
    )
    op.create_index("ix_marks_site_id_page_id", "marks", ["site_id", "page_id"])


def _add_handovers() -> None:
    op.create_table(
        "handovers",
        sa.Column("id", Id, primary_key=True),
        sa.Column("page_id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False, index=True),
        sa.Column("regroup", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )


def _add_site_rankings() -> None:
    op.create_table(
        "site_rankings",
        sa.Column("site_id", Id, sa.ForeignKey("sites.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("ranked_at", sa.Double, nullable=False),
        sa.Column("links_changed", sa.BigInteger, nullable=False),
        sa.Column("conditions", sa.JSON, nullable=False),
        sa.Column("links", sa.BigInteger, nullable=False),
        sa.Column("pages", sa.BigInteger, nullable=False),
        sa.Column("provisional", sa.Boolean, nullable=False),
    )
    op.execute("DELETE FROM facts WHERE name = 'ranked_graph'")
