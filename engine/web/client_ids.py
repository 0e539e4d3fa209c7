"""Short pseudonyms that tell one client from another, and can't be turned back into an address."""

import hmac
import secrets

from engine.options import DAY
from engine.store import facts
from engine.store.database import Connection

KEY_DAYS = 30


def current_key(db: Connection, now: float) -> bytes:
    """The key that all servers share. A new one replaces it every KEY_DAYS, so older pseudonyms can't be traced."""
    stored = facts.get(db, "pseudonym_key")
    if stored is None or stored["expires_at"] <= now:
        stored = {"key": secrets.token_hex(16), "expires_at": now + KEY_DAYS * DAY}
        facts.put(db, "pseudonym_key", stored)
    return bytes.fromhex(stored["key"])


def pseudonym(key: bytes, subject: str) -> str:
    # With 16 bits, 65,536 IPv4 addresses share each pseudonym, so even the key's holder can't name one.
    return hmac.digest(key, subject.encode("utf-8", "replace"), "sha256")[:2].hex()
