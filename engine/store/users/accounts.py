"""Users, the tokens that stand for them, and attempts to sign in."""

from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import ColumnElement, func, select

from engine.errors import BadInput, unknown
from engine.options import group_name
from engine.store.database import Connection, upsert
from engine.store.tables.accounts import password_links, setup_links, sign_in_attempts, token_limits, tokens, users


@dataclass(frozen=True, slots=True)
class User:
    id: int
    name: str
    admin: bool
    groups: tuple[str, ...]
    password_hash: str | None = field(repr=False)


Scope = Literal["all", "search", "refresh"]


@dataclass(frozen=True, slots=True)
class ApiToken:
    """An API token's present rights, which never exceed those of its user."""

    user: User
    scope: Scope = "all"
    site_id: int | None = None

    @property
    def groups(self) -> tuple[str, ...]:
        return () if self.scope == "refresh" else self.user.groups

    @property
    def admin(self) -> bool:
        return self.user.admin and self.scope == "all"

    @property
    def refreshes(self) -> int | None:
        """The id of the one site that a token for refreshing may refresh."""
        return self.site_id if self.user.admin else None


@dataclass(frozen=True, slots=True)
class TokenSummary:
    label: str
    scope: Scope
    site_id: int | None  # the site that it may refresh, unless that was removed


def _where(db: Connection, *conditions: ColumnElement[bool]) -> list[User]:
    rows = db.execute(select(users).where(*conditions).order_by(users.c.name))
    return [User(row.id, row.name, row.admin, _groups(row.groups), row.password_hash) for row in rows]


def _groups(stored: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(group_name, stored)))


def every(db: Connection) -> list[User]:
    return _where(db)


def get(db: Connection, user_id: int) -> User | None:
    return next(iter(_where(db, users.c.id == user_id)), None)


def find(db: Connection, name: str) -> User | None:
    name = name.strip().casefold()
    return next(iter(_where(db, users.c.name == name)), None) if name.isprintable() else None


def named(db: Connection, name: str) -> User:
    if user := find(db, name):
        return user
    raise BadInput(unknown("user", name, db.scalars(select(users.c.name))))


def has_admin(db: Connection) -> bool:
    return bool(_where(db, users.c.admin))


def is_last_admin(db: Connection, user: User) -> bool:
    """Whether the user is the only administrator.

    It locks the administrators, so two can't remove each other at once.
    """
    return list(db.scalars(select(users.c.id).where(users.c.admin).with_for_update())) == [user.id]


def members(db: Connection) -> dict[str, list[User]]:
    """The users of each group that has any."""
    by_group: dict[str, list[User]] = {}
    for user in every(db):
        for group in user.groups:
            by_group.setdefault(group, []).append(user)
    return by_group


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


def end_sessions(db: Connection, user: User, *, keep_digest: str = "") -> None:
    sessions = tokens.delete().where(tokens.c.user_id == user.id, tokens.c.label.is_(None))
    db.execute(sessions.where(tokens.c.digest != keep_digest))


def session_user(db: Connection, digest: str, now: float) -> User | None:
    return _holder(db, digest, tokens.c.expires_at > now)


def add_token(db: Connection, user: User, digest: str, label: str) -> None:
    if label in token_labels(db, user):
        raise BadInput(f"{user.name} has a token labelled {label!r} already. Revoke it, or choose another label.")
    db.execute(tokens.insert().values(digest=digest, user_id=user.id, label=label))


def limit_token(db: Connection, digest: str, scope: Scope, site_id: int | None = None) -> None:
    db.execute(token_limits.insert().values(digest=digest, scope=scope, site_id=site_id))


def revoke_token(db: Connection, user: User, label: str) -> None:
    if label not in (labels := token_labels(db, user)):
        raise BadInput(unknown("token", label, labels))
    db.execute(tokens.delete().where(tokens.c.user_id == user.id, tokens.c.label == label))


def revoke_tokens(db: Connection, user: User) -> None:
    db.execute(tokens.delete().where(tokens.c.user_id == user.id, tokens.c.label.is_not(None)))


def token_labels(db: Connection, user: User) -> list[str]:
    labels = select(tokens.c.label).where(tokens.c.user_id == user.id, tokens.c.label.is_not(None))
    return sorted(db.scalars(labels))


def token_summaries(db: Connection, user: User) -> list[TokenSummary]:
    listed = select(tokens.c.label, func.coalesce(token_limits.c.scope, "all"), token_limits.c.site_id)
    own = listed.outerjoin_from(tokens, token_limits).where(tokens.c.user_id == user.id, tokens.c.label.is_not(None))
    return [TokenSummary(*row) for row in db.execute(own.order_by(tokens.c.label))]


def api_token(db: Connection, digest: str) -> ApiToken | None:
    # The limit is read first. Were the token revoked between the two reads, it must not seem to have none.
    limit = db.execute(select(token_limits.c.scope, token_limits.c.site_id).filter_by(digest=digest)).first()
    user = _holder(db, digest, tokens.c.label.is_not(None))
    return ApiToken(user, *(limit or ())) if user else None


def _holder(db: Connection, digest: str, valid: ColumnElement[bool]) -> User | None:
    holder = select(tokens.c.user_id).where(tokens.c.digest == digest, valid)
    return next(iter(_where(db, users.c.id.in_(holder))), None)


def add_setup_link(db: Connection, digest: str, expires_at: float) -> None:
    db.execute(setup_links.insert().values(digest=digest, expires_at=expires_at))


def is_setup_link(db: Connection, digest: str, now: float) -> bool:
    """Whether a set-up link is valid. In a transaction this locks the link, so that it can't be used twice at once."""
    link = select(setup_links.c.digest).where(setup_links.c.digest == digest, setup_links.c.expires_at > now)
    return db.scalar(link.with_for_update()) is not None


def put_password_link(db: Connection, user: User, digest: str, expires_at: float) -> None:
    remove_password_link(db, user)
    db.execute(password_links.insert().values(user_id=user.id, digest=digest, expires_at=expires_at))


def remove_password_link(db: Connection, user: User) -> None:
    db.execute(password_links.delete().where(password_links.c.user_id == user.id))


def password_link_user(db: Connection, digest: str, now: float) -> User | None:
    """Whose link this is. In a transaction this locks the link, so that it can't be used twice at once."""
    link = select(password_links.c.user_id).filter_by(digest=digest).where(password_links.c.expires_at > now)
    user_id = db.scalar(link.with_for_update())
    return None if user_id is None else get(db, user_id)


def password_link_expiries(db: Connection, now: float) -> dict[int, float]:
    """When each link that still works expires, by user id."""
    links = select(password_links.c.user_id, password_links.c.expires_at).where(password_links.c.expires_at > now)
    return dict(db.execute(links).all())


def add_attempt(db: Connection, account: str, client: str, now: float) -> None:
    db.execute(sign_in_attempts.insert().values(account=account, client=client, at=now))


def count_attempts(db: Connection, since: float, **matching: str) -> int:
    recent = select(func.count()).select_from(sign_in_attempts).filter_by(**matching)
    return db.scalar(recent.where(sign_in_attempts.c.at > since)) or 0


def clear_attempts(db: Connection, **matching: str) -> None:
    db.execute(sign_in_attempts.delete().filter_by(**matching))


def expire(db: Connection, now: float, attempts_before: float) -> None:
    db.execute(tokens.delete().where(tokens.c.expires_at <= now))
    db.execute(setup_links.delete().where(setup_links.c.expires_at <= now))
    db.execute(password_links.delete().where(password_links.c.expires_at <= now))
    db.execute(sign_in_attempts.delete().where(sign_in_attempts.c.at < attempts_before))
