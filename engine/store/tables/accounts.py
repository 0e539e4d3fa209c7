"""Users, their sessions and their tokens. Passwords and tokens are stored as hashes only."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Table, Text

from engine.store.tables.columns import Id, metadata, owner

users = Table(
    "users",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),  # case-folded
    Column("password_hash", Text),  # NULL for a user who comes through a proxy or with a token
    Column("admin", Boolean, nullable=False),
    Column("groups", JSON, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    owner("user_id", "users", index=True),
    Column("label", Text),  # NULL for a browser's session
    Column("expires_at", Double),  # NULL for an API token
)

# API tokens that may do less than their user.
token_limits = Table(
    "token_limits",
    metadata,
    Column("digest", Text, ForeignKey("tokens.digest", ondelete="CASCADE"), primary_key=True),
    Column("scope", Text, nullable=False),  # search or refresh
    Column("site_id", Id, ForeignKey("sites.id", ondelete="SET NULL")),  # the one that it may refresh
)

# One-time links that create the first administrator.
setup_links = Table(
    "setup_links",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
)

# One-time links at which a user sets their password. A new link replaces the user's last one.
password_links = Table(
    "password_links",
    metadata,
    owner("user_id", "users", primary_key=True),
    Column("digest", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

# Recent sign-ins that have not succeeded. Both columns are opaque: people type passwords into the name field.
sign_in_attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("account", Text, nullable=False),
    Column("client", Text, nullable=False),
    Column("at", Double, nullable=False, index=True),
)
