"""Users, the tokens that stand for them, and attempts to sign in."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, func, select

from engine.errors import BadInput, unknown
from engine.store.database import Connection, upsert
from engine.store.tables.accounts import setup_links, sign_in_attempts, tokens, users


@dataclass(frozen=True, slots=True)
class User:
    id: int
    name: str
    admin: bool
    groups: tuple[str, ...]
    password_hash: str | None = field(repr=False)


def _where(db: Connection, *conditions: ColumnElement[bool]) -> list[User]:
    rows = db.execute(select(users).where(*conditions).order_by(users.c.name))
    return [User(row.id, row.name, row.admin, tuple(row.groups), row.password_hash) for row in rows]


def every(db: Connection) -> list[User]:
    return _where(db)


def find(db: Connection, name: str) -> User | None:
    name = name.strip().casefold()
    return next(iter(_where(db, users.c.name == name)), None) if name.isprintable() else None


def named(db: Connection, name: str) -> User:
    if user := find(db, name):
        return user
    raise BadInput(unknown("user", name, db.scalars(select(users.c.name))))


def has_admin(db: Connection) -> bool:
    return bool(_where(db, users.c.admin))


def add(db: Connection, name: str, password_hash: str | None, *, admin: bool, groups: tuple[str, ...] = ()) -> User:
    values = {"name": name.strip().casefold(), "password_hash": password_hash, "admin": admin, "groups": groups}
    if db.scalar(upsert(db, users).values(values).on_conflict_do_nothing().returning(users.c.id)) is None:
        raise BadInput("A user of that name exists already.")
    if admin:
        db.execute(setup_links.delete())
    return named(db, name)


def update(db: Connection, user: User, **values: Any) -> None:
    db.execute(users.update().where(users.c.id == user.id).values(**values))
    if values.get("admin"):
        db.execute(setup_links.delete())


def remove(db: Connection, user: User) -> None:
    db.execute(users.delete().where(users.c.id == user.id))


def add_session(db: Connection, user: User, digest: str, expires_at: float) -> None:
    db.execute(tokens.insert().values(digest=digest, user_id=user.id, expires_at=expires_at))


def end_session(db: Connection, digest: str) -> None:
    db.execute(tokens.delete().where(tokens.c.digest == digest, tokens.c.label.is_(None)))


def end_sessions(db: Connection, user: User) -> None:
    db.execute(tokens.delete().where(tokens.c.user_id == user.id, tokens.c.label.is_(None)))


def session_user(db: Connection, digest: str, now: float) -> User | None:
    return _holder(db, digest, tokens.c.expires_at > now)


def add_token(db: Connection, user: User, digest: str, label: str) -> None:
    if label in token_labels(db, user):
        raise BadInput(f"{user.name} has a token labelled {label!r} already. Revoke it, or choose another label.")
    db.execute(tokens.insert().values(digest=digest, user_id=user.id, label=label))


def revoke_token(db: Connection, user: User, label: str) -> None:
    if label not in (labels := token_labels(db, user)):
        raise BadInput(unknown("token", label, labels))
    db.execute(tokens.delete().where(tokens.c.user_id == user.id, tokens.c.label == label))


def revoke_tokens(db: Connection, user: User) -> None:
    db.execute(tokens.delete().where(tokens.c.user_id == user.id, tokens.c.label.is_not(None)))


def token_labels(db: Connection, user: User) -> list[str]:
    labels = select(tokens.c.label).where(tokens.c.user_id == user.id, tokens.c.label.is_not(None))
    return sorted(db.scalars(labels))


def token_user(db: Connection, digest: str) -> User | None:
    return _holder(db, digest, tokens.c.label.is_not(None))


def _holder(db: Connection, digest: str, valid: ColumnElement[bool]) -> User | None:
    holder = select(tokens.c.user_id).where(tokens.c.digest == digest, valid)
    return next(iter(_where(db, users.c.id.in_(holder))), None)


def add_setup_link(db: Connection, digest: str, expires_at: float) -> None:
    db.execute(setup_links.insert().values(digest=digest, expires_at=expires_at))


def is_setup_link(db: Connection, digest: str, now: float) -> bool:
    """In a transaction this locks the link, so that it can't be used twice at once."""
    link = select(setup_links.c.digest).where(setup_links.c.digest == digest, setup_links.c.expires_at > now)
    return db.scalar(link.with_for_update()) is not None


def add_attempt(db: Connection, account: str, client: str, now: float) -> None:
    db.execute(sign_in_attempts.insert().values(account=account, client=client, at=now))


def count_attempts(db: Connection, since: float, **matching: str) -> int:
    recent = select(func.count()).select_from(sign_in_attempts).filter_by(**matching)
    return db.scalar(recent.where(sign_in_attempts.c.at > since)) or 0


def clear_attempts(db: Connection, account: str, client: str) -> None:
    db.execute(sign_in_attempts.delete().filter_by(account=account, client=client))


def expire(db: Connection, now: float, attempts_before: float) -> None:
    db.execute(tokens.delete().where(tokens.c.expires_at <= now))
    db.execute(setup_links.delete().where(setup_links.c.expires_at <= now))
    db.execute(sign_in_attempts.delete().where(sign_in_attempts.c.at < attempts_before))
