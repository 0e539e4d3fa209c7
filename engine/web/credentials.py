"""Passwords, tokens and signing in."""

import hashlib
import secrets
import threading
import time
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from engine.errors import BadInput
from engine.options import DAY
from engine.store.database import Connection, Store
from engine.store.users import accounts
from engine.store.users.accounts import User
from engine.web.client_ids import current_key, pseudonym

SESSION_SECONDS = 14 * DAY
LINK_DAYS = 3
THROTTLE_SECONDS = 15 * 60
# Failed sign-ins allowed. The lowest limit is for one name from one address, so a stranger can't lock a user out.
ATTEMPT_LIMITS = {("account", "client"): 5, ("client",): 20, ("account",): 50}

_hasher = PasswordHasher()
_hashing = threading.BoundedSemaphore(2)  # each hash takes 64 MiB


class Throttled(BadInput):
    """Too many sign-ins have failed lately."""


def new_token() -> str:
    return secrets.token_hex(24)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()


def checked_name(name: str) -> str:
    """The name of a user, a group or a token."""
    if not (name.isprintable() and 0 < len(name.strip()) <= 200):
        raise BadInput("A name needs 1 to 200 printable characters.")
    return name.strip()


def hash_password(password: str) -> str:
    if not (8 <= len(password) <= 1000 and password.isprintable()):
        raise BadInput("A password needs 8 to 1,000 printable characters.")
    with _hashing:
        return _hasher.hash(password)


def sign_in(store: Store, name: str, password: str, address: str) -> str:
    """Start a session, and return its token."""
    user = authenticate(store, name, password, address)
    with store.write() as db:
        return _start_session(db, user)


def authenticate(store: Store, name: str, password: str, address: str) -> User:
    """The user with this name and password. Raises BadInput for a wrong one, and Throttled after too many."""
    now = time.time()
    with store.write() as db:
        key = current_key(db, now)
        attempt = {"account": pseudonym(key, name.strip().casefold()), "client": pseudonym(key, address)}
        _throttle(db, attempt, now)
        # It counts before the password is checked, or guesses sent together would all pass.
        accounts.add_attempt(db, now=now, **attempt)
        user = accounts.find(db, name)
    if not _verify(user.password_hash if user else None, password) or user is None:
        raise BadInput("The name or the password is wrong.")
    with store.write() as db:
        accounts.clear_attempts(db, **attempt)
    return user


def set_password(db: Connection, user: User, password_hash: str, *, keep_session: str = "") -> None:
    """Set a password.

    This also ends the user's other sessions, cancels their one-time link, and lifts a sign-in lock.
    """
    accounts.update(db, user, password_hash=password_hash)
    accounts.end_sessions(db, user, keep_digest=digest(keep_session))
    accounts.remove_password_link(db, user)
    accounts.clear_attempts(db, account=pseudonym(current_key(db, time.time()), user.name))


def offer_password_link(db: Connection, user: User) -> str:
    """The token of a link at which the user sets a password. Their last link stops working."""
    token = new_token()
    accounts.put_password_link(db, user, digest(token), time.time() + LINK_DAYS * DAY)
    return token


def password_link_user(db: Connection, token: str) -> User | None:
    return accounts.password_link_user(db, digest(token), time.time())


def use_password_link(store: Store, token: str, password: str) -> str | None:
    """Set a password, and return the token of a session. None if the link isn't valid."""
    with store.write() as db:
        if not (user := password_link_user(db, token)):
            return None
        set_password(db, user, hash_password(password))
        return _start_session(db, user)


def _throttle(db: Connection, attempt: dict[str, str], now: float) -> None:
    for parts, limit in ATTEMPT_LIMITS.items():
        if accounts.count_attempts(db, now - THROTTLE_SECONDS, **{part: attempt[part] for part in parts}) >= limit:
            raise Throttled("Too many sign-ins have failed. Try again in 15 minutes.")


def _verify(password_hash: str | None, password: str) -> bool:
    # An unknown name takes as long to refuse as a wrong password.
    against = password_hash or _dummy_hash()
    try:
        with _hashing:
            return _hasher.verify(against, password.encode("utf-8", "replace"))
    except VerificationError:
        return False


@cache
def _dummy_hash() -> str:
    return hash_password(new_token())


def _start_session(db: Connection, user: User) -> str:
    token = new_token()
    accounts.add_session(db, user, digest(token), time.time() + SESSION_SECONDS)
    return token


def offer_setup(store: Store) -> str | None:
    """The token of a link that creates the first administrator, or None if there is one."""
    with store.read() as db:
        if accounts.has_admin(db):
            return None
    token = new_token()
    with store.write() as db:
        accounts.add_setup_link(db, digest(token), time.time() + DAY)
    return token


def check_setup(db: Connection, token: str) -> bool:
    return accounts.is_setup_link(db, digest(token), time.time())


def create_first_admin(store: Store, token: str, name: str, password: str) -> str | None:
    """Use up a set-up link, and return the token of a session. None if the link isn't valid."""
    with store.write() as db:
        if not check_setup(db, token):
            return None
        return _start_session(db, accounts.add(db, checked_name(name), hash_password(password), admin=True))


def make_first_admin_of_proxy_user(store: Store, token: str, name: str) -> bool:
    """Use up a set-up link for someone whom a proxy signs in, and who needs no password. False if it isn't valid."""
    with store.write() as db:
        if not check_setup(db, token):
            return False
        user = accounts.find(db, name) or accounts.add(db, checked_name(name), None, admin=False)
        accounts.update(db, user, admin=True)
        return True
