"""The second format."""

import sqlalchemy as sa
from alembic import op

from engine.text.folding import fold

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    _add_side_text()
    _add_fields()
    _add_editions()
    _add_title_suffixes()
    _add_scanned_pages()
    _add_vectors()
    _add_damaged_snapshots()
    _discard_minhashes()
    _add_access_tables()
    _add_kept_snapshots()
    _add_replaced_texts()
    _classify_holds()
    _refold_pins()
    _judge_refused_links_again()
    _add_schedulers()
    _add_password_links()
    _add_token_limits()
    _keep_groups_named_public_private()


def _add_schedulers() -> None:
    op.create_table(
        "schedulers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("without_secret", sa.JSON, nullable=False),
    )


def _add_token_limits() -> None:
    op.create_table(
        "token_limits",
        sa.Column("digest", sa.Text, sa.ForeignKey("tokens.digest", ondelete="CASCADE"), primary_key=True),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("site_id", Id, sa.ForeignKey("sites.id", ondelete="SET NULL")),
    )


def _add_password_links() -> None:
    op.create_table(
        "password_links",
        sa.Column("user_id", Id, sa.ForeignKey("users.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
    )


def _keep_groups_named_public_private() -> None:
    """Keep private sites private.

    Group names now ignore letter case, so a group `Public` would open its sites to everyone.
    """

    def renamed(groups: list[str]) -> list[str]:
        return ["public-site" if group != "public" and group.lower() == "public" else group for group in groups]

    db = op.get_bind()
    sites = sa.table("sites", sa.column("id"), sa.column("options", sa.JSON))
    for site_id, options in db.execute(sa.select(sites)).all():
        if (groups := renamed(options.get("groups", []))) != options.get("groups", []):
            db.execute(sites.update().where(sites.c.id == site_id).values(options=options | {"groups": groups}))
    users = sa.table("users", sa.column("id"), sa.column("groups", sa.JSON))
    for user_id, groups in db.execute(sa.select(users)).all():
        db.execute(users.update().where(users.c.id == user_id).values(groups=renamed(groups)))


def _add_editions() -> None:
    def page_id() -> sa.Column[int]:
        page = sa.ForeignKey("signals.page_id", ondelete="CASCADE")
        return sa.Column("page_id", Id, page, primary_key=True, autoincrement=False)

    op.create_table(
        "declared_editions",
        page_id(),
        sa.Column("versions", sa.JSON, nullable=False),
        sa.Column("translations", sa.JSON, nullable=False),
    )
    op.create_table(
        "editions",
        page_id(),
        sa.Column("lead_id", Id, nullable=False, index=True),
        sa.Column("version", sa.Text),
        sa.Column("folder", sa.Text),
        sa.Column("language", sa.Text),
        sa.Column("age", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("outdated", sa.Boolean, nullable=False),
    )


def _add_title_suffixes() -> None:
    op.create_table(
        "title_suffixes",
        sa.Column("site_id", Id, sa.ForeignKey("sites.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("suffixes", sa.JSON, nullable=False),
    )


def _judge_refused_links_again() -> None:
    """Have the next crawl read again the pages whose links were refused as traps or as signing out.

    Fewer links now count as either.
    """
    op.execute(
        "UPDATE pages SET etag = NULL, last_modified = NULL, body_hash = NULL"
        " WHERE id IN (SELECT found_on FROM pages WHERE reason IN ('trap', 'sign_out'))"
    )
    op.execute("UPDATE pages SET reason = 'queued' WHERE reason = 'sign_out' AND LOWER(url) LIKE '%sign%off%'")


def _refold_pins() -> None:
    """Fold each pin's query again. A pin is stored under its folded query, and folding now covers more."""
    db, pins = op.get_bind(), sa.table("pins", sa.column("id"), sa.column("query"), sa.column("url"))
    rows = db.execute(sa.select(pins).order_by(pins.c.id)).all()
    taken = {(row.query, row.url) for row in rows}
    for row in rows:
        if (query := " ".join(fold(row.query).split())) and (query, row.url) not in taken:
            taken.add((query, row.url))
            db.execute(pins.update().where(pins.c.id == row.id).values(query=query))


def _add_fields() -> None:
    op.create_table(
        "fields",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("slot", sa.Integer, nullable=False, unique=True),
        sa.Column("origin", sa.Text, nullable=False),
    )
    op.create_table(
        "field_rules",
        sa.Column("id", Id, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("expression", sa.Text, nullable=False),
        sa.Column("site_id", Id, sa.ForeignKey("sites.id", ondelete="CASCADE")),
    )


def _add_kept_snapshots() -> None:
    snapshot = sa.ForeignKey("snapshots.page_id", ondelete="CASCADE")
    op.create_table(
        "kept_snapshots",
        sa.Column("page_id", Id, snapshot, primary_key=True, autoincrement=False),
        sa.Column("kept_for", sa.Double, nullable=False, server_default="0"),
        sa.Column("counted_at", sa.Double, nullable=False),
    )


def _add_replaced_texts() -> None:
    op.create_table(
        "replaced_texts",
        sa.Column("page_id", Id, sa.ForeignKey("pages.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
        sa.Column("text", sa.LargeBinary, nullable=False),
        sa.Column("kept_for", sa.Double, nullable=False, server_default="0"),
        sa.Column("counted_at", sa.Double, nullable=False),
    )


def _classify_holds() -> None:
    """Convert the held visits. Their waiting time restarts, since the old format counted only calendar days."""
    op.add_column("holds", sa.Column("change", sa.Text, nullable=False, server_default="removal"))
    op.add_column("holds", sa.Column("agreed_for", sa.Double, nullable=False, server_default="0"))
    op.drop_column("holds", "days")
    op.execute("UPDATE holds SET change = 'replacement' WHERE sameness IS NOT NULL")
    op.execute("UPDATE holds SET change = 'notice' WHERE sameness IS NOT NULL AND blocked")
    op.execute("UPDATE holds SET change = 'move' WHERE sameness IS NOT NULL AND reason = 'redirected'")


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


def _add_damaged_snapshots() -> None:
    snapshot = sa.ForeignKey("snapshots.page_id", ondelete="CASCADE")
    op.create_table("damaged_snapshots", sa.Column("page_id", Id, snapshot, primary_key=True, autoincrement=False))


def _discard_minhashes() -> None:
    """Delete the MinHashes, which had no version or checksum. The next sync computes them again."""
    op.execute("DELETE FROM likenesses")
    op.execute("DELETE FROM bands")
    op.execute("UPDATE signals SET stage = 0")


def _add_vectors() -> None:
    op.create_table(
        "cut_pages",
        sa.Column(
            "page_id", Id, sa.ForeignKey("signals.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False
        ),
        sa.Column("models", sa.BigInteger, nullable=False),
        sa.Column("stamp", sa.BigInteger, nullable=False),
        sa.Column("digest", sa.BigInteger, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "passages",
        sa.Column(
            "page_id", Id, sa.ForeignKey("cut_pages.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False
        ),
        sa.Column("model", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("start", sa.Integer, nullable=False),
        sa.Column("stop", sa.Integer, nullable=False),
        sa.Column("text_hash", sa.BigInteger, nullable=False, index=True),
        sa.Column("priority", sa.Integer),
        sa.Column("vector", sa.LargeBinary),
        sa.Index(None, "priority", "page_id", "model", "position"),
    )


def _add_scanned_pages() -> None:
    snapshot = sa.ForeignKey("snapshots.page_id", ondelete="CASCADE")
    op.create_table(
        "scanned_pages",
        sa.Column("page_id", Id, snapshot, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("file_hash", sa.BigInteger, nullable=False),
        sa.Column("taken_at", sa.Double),
        sa.Column("text", sa.Text),
    )
    op.create_index("ix_scanned_pages_taken_at_page_id_number", "scanned_pages", ["taken_at", "page_id", "number"])


def _add_side_text() -> None:
    """Add the storage for side text, queue all documents to be extracted again, and discard the templates.

    Older documents lack the text outside their main text.
    """
    op.add_column("pages", sa.Column("side_hash", sa.BigInteger))
    snapshot = sa.ForeignKey("snapshots.page_id", ondelete="CASCADE")
    op.create_table(
        "outdated_documents",
        sa.Column("page_id", Id, snapshot, primary_key=True, autoincrement=False),
        sa.Column("due_at", sa.Double, nullable=False),
    )
    op.execute("INSERT INTO outdated_documents SELECT page_id, 0 FROM snapshots")
    # The next sync learns the templates again.
    op.drop_table("templates")
    op.create_table(
        "templates",
        sa.Column("site_id", Id, sa.ForeignKey("sites.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("part", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("stamp", sa.BigInteger, nullable=False),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("repeated", "sitewide", "indexed_on")),
    )
