"""Hides pages from direct queries to the cluster, by updating or deleting them in place.

That is faster than reindexing.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from engine.errors import Unavailable
from engine.index.cluster.connection import Connection, cause_of, pauses
from engine.store.database import chunks

_SET_GROUPS = """
def groups = params.groups[ctx._source.site_id.toString()];
if (groups.isEmpty()) { ctx.op = 'delete' }
else if (groups == ctx._source.groups) { ctx.op = 'noop' }
else { ctx._source.groups = groups }
"""
_OPTIONS = "conflicts=proceed&refresh=true"
_IDS_A_REQUEST = 10_000


def restrict(connection: Connection, index: str, page_ids: Sequence[int], groups: Mapping[int, Sequence[str]]) -> None:
    """Delete some pages, and set the groups of some sites. A site with no groups is deleted."""
    for chunk in chunks(page_ids, _IDS_A_REQUEST):
        _by_query(connection, index, "_delete_by_query", {"query": {"terms": {"id": chunk}}})
    for chunk in chunks(groups, _IDS_A_REQUEST):
        script = {"source": _SET_GROUPS, "params": {"groups": {str(site): list(groups[site]) for site in chunk}}}
        _by_query(connection, index, "_update_by_query", {"query": {"terms": {"site_id": chunk}}, "script": script})


def _by_query(connection: Connection, index: str, action: str, request: dict[str, Any]) -> None:
    """Run an update or delete by query, and repeat it: it misses unrefreshed and newly written documents."""
    for _ in pauses():
        connection.write("POST", f"/{index}/_refresh?ignore_unavailable=true")
        answer = connection.write("POST", f"/{index}/{action}?ignore_unavailable=true&{_OPTIONS}", request)
        if answer["failures"]:
            failure = answer["failures"][0]
            cause = cause_of(failure.get("cause") or failure.get("reason"))
            raise Unavailable(f"Can't hide pages in the cluster at {connection.location}: {cause}.")
        if not (answer["version_conflicts"] or answer["timed_out"]):
            return
    raise Unavailable(f"Can't hide pages in the cluster at {connection.location}: they keep being written.")
