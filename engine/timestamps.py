"""Times as results, reports and exports write them."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def iso(at: float | None) -> str | None:
    return None if at is None else (_EPOCH + timedelta(seconds=int(at))).isoformat().replace("+00:00", "Z")
