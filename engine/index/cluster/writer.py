"""Writes pages to the cluster with bulk requests."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from engine.errors import Unavailable
from engine.field_specs import BUILT_IN_FIELDS
from engine.index.cluster.connection import BUSY, ClusterRefused, Connection, cause_of, pauses
from engine.index.cluster.mapping import encode, field_properties
from engine.index.document import IndexDocument

BULK_BYTES = 5_000_000

_ANSWER = "filter_path=items.*.status,items.*.error"


class _Action(NamedTuple):
    id: int
    lines: bytes


class ClusterWriter:
    def __init__(self, connection: Connection, alias: str) -> None:
        self._connection, self._alias = connection, alias
        self._pending = False
        self._mapped = set(BUILT_IN_FIELDS.values())

    def write(self, documents: Sequence[IndexDocument], deletions: Sequence[int]) -> dict[int, str]:
        rejected: dict[int, str] = {}
        self._send_all(map(_deletion, deletions), rejected)
        self._map_fields(documents)
        self._send_all(_additions(documents, rejected), rejected)
        # The cluster's old copy of a rejected page is out of date, and may show the page to the wrong users.
        self._send_all(map(_deletion, list(rejected)), {})
        return rejected

    def commit(self) -> None:
        # Each bulk request was durable when it was answered.
        if self._pending:
            self._connection.write("POST", f"/{self._alias}/_refresh")
            self._pending = False

    def _map_fields(self, documents: Sequence[IndexDocument]) -> None:
        if new := {spec for document in documents for spec in document.field_values} - self._mapped:
            self._connection.write("PUT", f"/{self._alias}/_mapping", {"properties": field_properties(new)})
            self._mapped |= new

    def _send_all(self, actions: Iterable[_Action], rejected: dict[int, str]) -> None:
        for batch in _batches(actions):
            self._pending = True
            for _ in pauses():
                batch, cause = self._send(batch, rejected)
                if not batch:
                    break
            else:
                raise Unavailable(f"The cluster at {self._connection.location} stays too busy to write: {cause}.")

    def _send(self, batch: list[_Action], rejected: dict[int, str]) -> tuple[list[_Action], str]:
        """Send a bulk request. Returns the actions to retry, and why they failed."""
        # Without `require_alias`, the cluster would replace a deleted index with one that has no mapping.
        target = f"/{self._alias}/_bulk?require_alias=true&{_ANSWER}"
        try:
            items = self._connection.write("POST", target, b"".join(action.lines for action in batch))["items"]
        except ClusterRefused as error:
            if error.status != 413:
                raise
            return self._send_halves(batch, rejected)
        again, cause = [], ""
        for action, item in zip(batch, items, strict=True):
            [result] = item.values()
            if "error" not in result:
                continue
            if result["status"] in BUSY:
                again.append(action)
                cause = cause_of(result["error"])
            elif result["status"] == 400 and "index" in item and "index_closed" not in str(result["error"]):
                rejected[action.id] = cause_of(result["error"])
            else:
                raise Unavailable(f"Can't write to {self._connection.location}: {cause_of(result['error'])}.")
        return again, cause

    def _send_halves(self, batch: list[_Action], rejected: dict[int, str]) -> tuple[list[_Action], str]:
        if len(batch) == 1:
            rejected[batch[0].id] = "larger than the cluster takes in one request"
        else:
            self._send_all(batch[: len(batch) // 2], rejected)
            self._send_all(batch[len(batch) // 2 :], rejected)
        return [], ""


def _deletion(page_id: int) -> _Action:
    return _Action(page_id, b'{"delete":{"_id":"%d"}}\n' % page_id)


def _additions(documents: Sequence[IndexDocument], rejected: dict[int, str]) -> Iterator[_Action]:
    # Only a page's last version is sent, or a retry could put an earlier one over it.
    for document in {document.id: document for document in documents}.values():
        try:
            source = json.dumps(encode(document), ensure_ascii=False, allow_nan=False).encode(errors="replace")
        except (ValueError, OverflowError) as error:
            rejected[document.id] = str(error)
        else:
            yield _Action(document.id, b'{"index":{"_id":"%d"}}\n%b\n' % (document.id, source))


def _batches(actions: Iterable[_Action]) -> Iterator[list[_Action]]:
    batch: list[_Action] = []
    size = 0
    for action in actions:
        if batch and size + len(action.lines) > BULK_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(action)
        size += len(action.lines)
    if batch:
        yield batch
