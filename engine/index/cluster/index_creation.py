"""Creates an index with shards and replicas that the cluster accepts."""

from typing import Any

from engine.config import Settings
from engine.errors import Unavailable
from engine.index.cluster.connection import ClusterRefused, Connection
from engine.index.cluster.mapping import definition


def create_index(connection: Connection, settings: Settings, name: str, alias: str) -> None:
    wanted: dict[str, Any] = definition(settings) | {"aliases": {alias: {}}}
    wanted["settings"] |= _similarity(connection)
    refusals = []
    for placement in _placements(settings):
        try:
            answer = connection.write("PUT", f"/{name}", wanted | {"settings": wanted["settings"] | placement})
        except ClusterRefused as refusal:
            if refusal.status != 400:
                raise
            refusals.append(refusal)
            continue
        if not answer.get("shards_acknowledged", True):
            raise Unavailable(
                f"The cluster at {connection.location} has no node that can take a new index's shards, "
                "as when its disks are full. Ask it why: GET /_cluster/allocation/explain"
            )
        return
    raise Unavailable(f"{refusals[0]} If it needs other shards or replicas, set ORBWEAVE_SHARDS or ORBWEAVE_REPLICAS.")


def _similarity(connection: Connection) -> dict[str, Any]:
    """The setting that gives the same BM25 scores on every server. An earlier request has shown which one this is.

    By default OpenSearch 3 scores 2.2 times lower, so what has a fixed score, such as a word inside a compound, would
    count for too much.
    """
    return {"similarity": {"default": {"type": "LegacyBM25"}}} if connection.server.startswith("OpenSearch/3.") else {}


def _placements(settings: Settings) -> list[dict[str, Any]]:
    """The shard and replica settings to try, in order. Each includes any number that the operator has set."""
    shards: dict[str, Any] = {"number_of_shards": settings.shards}
    if settings.replicas is not None:
        return [shards | {"number_of_replicas": settings.replicas}]
    return [
        shards | {"auto_expand_replicas": "0-1"},
        shards | {"auto_expand_replicas": "0-2"},  # a cluster that is balanced over three zones wants a copy in each
        shards if settings.shards > 1 else {},  # a serverless one takes neither setting
    ]
