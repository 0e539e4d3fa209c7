"""Plain requests and the template see only the cluster's index, so a change of access is written there first."""

import threading

import httpx
import pytest

from benchmarks.servers import wait_until
from engine.errors import Unavailable
from engine.operate import health, pending_access, site_changes
from engine.operate.scheduler import Scheduler
from engine.store.crawl import sites
from engine.store.indexing import index_queue
from engine.store.indexing.sync_lock import sync_lock
from engine.web import background_tasks
from engine.web.feedback_queue import FeedbackQueue
from tests.privacy.test_visibility import TOWN, VAULT
from tests.support.installation import Installation


def template(library, query, **params):
    """The hosts of the template's hits."""
    settings = library.store.settings
    url = f"{settings.elasticsearch_url.get_secret_value()}/{settings.index}/_search/template"
    answer = httpx.post(url, json={"id": settings.index, "params": {"q": query, **params}}, timeout=60)
    return {hit["_source"]["url"].split("/")[2] for hit in answer.raise_for_status().json()["hits"]["hits"]}


def set_groups(library, groups):
    """As `site set` does, up to where it waits for the sync."""
    with site_changes.transaction(library.store) as db:
        sites.change(db, sites.named(db, "b.test"), {"groups": groups})


@pytest.mark.parametrize("library", ["cluster-sqlite", "cluster-postgres"], indirect=True)  # their sync locks differ
def test_access_reaches_the_cluster_whatever_else_goes_on(library, monkeypatch):
    store = library.store
    library.crawl(TOWN)
    library.crawl(VAULT, "b.test")
    assert (template(library, "zeppelin"), template(library, "gooseberry")) == ({"b.test"}, {"a.test", "b.test"})

    # Ctrl-C, just after the store has the change. The rest of the queue is left as it is.
    write = pending_access.write

    def interrupted(_):
        monkeypatch.setattr(pending_access, "write", write)
        raise KeyboardInterrupt

    monkeypatch.setattr(pending_access, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        set_groups(library, "staff")
    assert template(library, "zeppelin gooseberry") == set()
    assert (template(library, "zeppelin", groups=["staff"]), template(library, "cobbles")) == ({"b.test"}, {"a.test"})
    with store.read() as db:
        assert index_queue.count(db) and not pending_access.count_unwritten(store)

    # While another process holds the sync lock.
    set_groups(library, "public")
    library.sync.catch_up()
    with sync_lock(store, wait=True):
        set_groups(library, "staff")
        assert template(library, "zeppelin") == set() and pending_access.count_unwritten(store)

    # In the middle of a rebuild, which has already composed the pages as public.
    set_groups(library, "public")
    commit, seen = library.backend.commit, []

    def close_then_commit():
        set_groups(library, "staff")
        seen.append(template(library, "zeppelin"))
        commit()

    with monkeypatch.context() as patch:
        patch.setattr(library.backend, "commit", close_then_commit)
        patch.setattr(library.sync._ownership, "adopt", lambda: seen.append(template(library, "zeppelin gooseberry")))
        library.sync.rebuild()
    assert seen == [set(), set()], "neither the old index nor the new one, as it is swapped in, shows the site"


@pytest.mark.parametrize("library", ["cluster-sqlite"], indirect=True)
@pytest.mark.parametrize("retrier", ["serve", "schedule"])
def test_a_change_during_an_outage_is_shown_until_the_cluster_has_it(library, website, retrier):
    library.crawl(VAULT, "b.test")
    orbweave = library.installation
    (gone := website({})).stop()
    cut_off = Installation(orbweave.home, **orbweave.variables | {"ORBWEAVE_ELASTICSEARCH_URL": gone.url})
    with cut_off.store() as store, pytest.raises(Unavailable, match="yet to get 1 change of access"):
        site_changes.remove(store, "b.test")
    assert library.find("zeppelin") == [] and template(library, "zeppelin") == {"b.test"}
    assert orbweave.json("status")["index"]["unwritten_access_changes"] == 1
    assert health.check(library.store).unwritten_access_changes == 1

    if retrier == "serve":
        with background_tasks.running(library.store, FeedbackQueue(library.store)):
            wait_until(lambda: not pending_access.count_unwritten(library.store))
    else:
        Scheduler(library.store).run_once(threading.Event())
    assert template(library, "zeppelin") == set()
    assert health.check(library.store).unwritten_access_changes == 0
