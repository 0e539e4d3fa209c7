"""Visits that wait for the removal guard. Each is kept whole, and applied later just as it would have been at once."""

import base64
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

from sqlalchemy import func, select

from engine.document import Link, Resource
from engine.errors import DamagedBlob
from engine.model import Excluded, Failed, Fetched, Outcome, Page, Reason, Redirected, Role, Visit
from engine.store import blob_format
from engine.store.crawl import pages
from engine.store.database import Connection, chunks
from engine.store.document_blobs import document_fields, document_from
from engine.store.tables import crawl as tables
from engine.store.tables.crawl import holds


class Change(StrEnum):
    """What a held visit would do to its page."""

    REMOVAL = "removal"
    MOVE = "move"  # a permanent redirect within the site
    FORBIDDEN = "forbidden"  # HTTP 403
    REPLACEMENT = "replacement"  # new text, which may be an edit or a notice
    NOTICE = "notice"  # a replacement that was found not to be the page
    TEASER = "teaser"  # such a one that keeps a part of the page's text


@dataclass(frozen=True, slots=True)
class Hold:
    """A row of the table `holds`, where the fields are described, and some facts of its page."""

    page_id: int
    url: str
    change: Change
    reason: Reason
    sameness: int | None
    at: float
    agreed_for: float
    blocked: bool
    counts: bool  # the page is in ordinary results
    was_locked: bool = False  # an earlier visit has found the page behind a sign-in


def put(db: Connection, waiting: Sequence[tuple[Hold, Visit]]) -> None:
    """Store holds. Each replaces its page's earlier hold."""
    drop(db, [hold.page_id for hold, _ in waiting])
    rows = [
        {name: getattr(hold, name) for name in ("page_id", "sameness", "at", "agreed_for", "blocked")}
        | {"site_id": visit.page.site_id, "change": hold.change.value, "reason": hold.reason.value}
        | {"visit": blob_format.pack_json(_encode(visit))}
        for hold, visit in waiting
    ]
    if rows:
        db.execute(holds.insert(), rows)


def drop(db: Connection, page_ids: Iterable[int], *, sparing: Sequence[Reason] = ()) -> None:
    for chunk in chunks(page_ids):
        db.execute(holds.delete().where(holds.c.page_id.in_(chunk), holds.c.reason.not_in(sparing)))


def block(db: Connection, page_ids: Iterable[int], change: Change | None = None) -> None:
    """Mark holds as refused by the guard, and optionally say what they have turned out to be."""
    values = {"blocked": True} | ({"change": change.value} if change else {})
    for chunk in chunks(page_ids):
        db.execute(holds.update().where(holds.c.page_id.in_(chunk)).values(values))


def of_pages(db: Connection, page_ids: Iterable[int]) -> dict[int, Hold]:
    return {hold.page_id: hold for chunk in chunks(page_ids) for hold in _where(db, holds.c.page_id.in_(chunk))}


def of_site(db: Connection, site_id: int) -> list[Hold]:
    return _where(db, holds.c.site_id == site_id)


def of_page(db: Connection, page_id: int) -> Hold | None:
    return next(iter(_where(db, holds.c.page_id == page_id)), None)


def blocked(db: Connection, site_id: int) -> list[Hold]:
    """The holds that the removal guard has blocked.

    They apply once later crawls see the same, or the operator confirms them.
    """
    return [hold for hold in of_site(db, site_id) if hold.blocked]


def count_blocked(db: Connection) -> dict[int, int]:
    """The number of blocked holds, by site id."""
    rows = db.execute(select(holds.c.site_id, func.count()).where(holds.c.blocked).group_by(holds.c.site_id))
    return {site_id: count for site_id, count in rows}  # noqa: C416


def visits(db: Connection, page_ids: Sequence[int]) -> list[Visit]:
    """These pages' undamaged held visits. Their `links` are left empty, since they follow from the outcome."""
    held = pages.by_ids(db, page_ids)
    rows = db.execute(select(holds.c.page_id, holds.c.visit).where(holds.c.page_id.in_(page_ids)))
    found = []
    for page_id, blob in rows:
        with suppress(DamagedBlob):
            found.append(_decode(held[page_id], blob_format.unpack_json(blob)))
    return found


def _where(db: Connection, condition: Any) -> list[Hold]:
    page = tables.pages.c
    counts = page.searchable & (page.role == Role.PAGE)
    facts = (
        holds.c.sameness,
        holds.c.at,
        holds.c.agreed_for,
        holds.c.blocked,
        counts,
        page.reason == Reason.LOGIN_FAILED,
    )
    statement = select(holds.c.page_id, page.url, holds.c.change, holds.c.reason, *facts).join_from(holds, tables.pages)
    rows = db.execute(statement.where(condition).order_by(holds.c.page_id))
    return [Hold(page_id, url, Change(change), Reason(reason), *rest) for page_id, url, change, reason, *rest in rows]


def _encode(visit: Visit) -> dict[str, Any]:
    outcome = visit.outcome
    if isinstance(outcome, Fetched):
        resource, document = outcome.resource, outcome.document
        fields = {
            "resource": {"url": resource.url, "headers": resource.headers, "size": resource.size},
            "body": base64.b64encode(resource.body).decode(),
            "document": document_fields(document),
            "thumbnail": base64.b64encode(document.thumbnail or b"").decode(),
            "links": document.links,
            "marks": [outcome.body_hash, outcome.text_hash, outcome.caveat],
        }
    else:
        fields = asdict(outcome)
    return {"type": type(outcome).__name__, "outcome": fields, "at": visit.at, "status": visit.status, "url": visit.url}


def _decode(page: Page, stored: dict[str, Any]) -> Visit:
    fields = stored["outcome"]
    outcome: Outcome
    if stored["type"] == "Fetched":
        resource = Resource(body=base64.b64decode(fields["body"]), **fields["resource"])
        document = replace(
            document_from(fields["document"]),
            thumbnail=base64.b64decode(fields["thumbnail"]) or None,
            links=[Link(*link) for link in fields["links"]],
        )
        body_hash, text_hash, caveat = fields["marks"]
        outcome = Fetched(resource, document, body_hash, text_hash, caveat and Reason(caveat))
    elif stored["type"] == "Redirected":
        outcome = Redirected(**fields)
    else:
        outcome = (Excluded if stored["type"] == "Excluded" else Failed)(Reason(fields["reason"]), fields["detail"])
    return Visit(page, outcome, stored["at"], stored["status"], url=stored["url"])
