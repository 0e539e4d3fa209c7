"""The store's format version: creating it, migrating to it, and refusing a newer one."""

import logging

from sqlalchemy import Column, Connection, MetaData, String, Table, func, inspect, select

from engine.errors import Unavailable
from engine.store.tables import metadata

# Oldest first. Each is the module v<version> of engine.store.migrations.versions.
VERSIONS = ("0001", "0002", "0003")

_UPGRADE_LOCK = 0x6F7262
_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def is_current(db: Connection) -> bool:
    return _stored_version(db) == VERSIONS[-1]


def upgrade(db: Connection) -> None:
    if db.dialect.name == "postgresql":
        db.execute(select(func.pg_advisory_xact_lock(_UPGRADE_LOCK)))
    version = _stored_version(db)
    if version is None:
        # Importing Alembic takes longer than a small crawl. A test holds this equal to running every migration.
        metadata.create_all(db)
        _version.create(db)
        db.execute(_version.insert().values(version_num=VERSIONS[-1]))
    elif version != VERSIONS[-1]:
        migrate(db, VERSIONS[VERSIONS.index(version) + 1 :])
        db.execute(_version.update().values(version_num=VERSIONS[-1]))


def migrate(db: Connection, versions: tuple[str, ...]) -> None:
    """Run migrations as imported modules: Alembic's own loader needs files, which an egg doesn't have."""
    logging.getLogger("alembic").setLevel(logging.WARNING)  # it would list its plug-ins in the server's log
    from importlib import import_module

    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    with Operations.context(MigrationContext.configure(db, opts={"target_metadata": metadata})):
        for version in versions:
            import_module(f"engine.store.migrations.versions.v{version}").upgrade()


def _stored_version(db: Connection) -> str | None:
    if not inspect(db).has_table(_version.name):
        return None
    version = db.scalar(select(_version.c.version_num))
    if version not in VERSIONS:
        raise Unavailable(
            f"The store has format {version}, from a newer release of Orbweave; this one reads up to {VERSIONS[-1]}. "
            "It was left untouched. Upgrade Orbweave to open it."
        )
    return str(version)
