"""What the scheduler asks of scrapyd nodes. These nodes only take orders; test_schedule.py has real jobs."""

import base64
import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl

import pytest

from engine.errors import BadInput, Unavailable
from engine.operate.scheduler import Scheduler, crawl_now
from engine.store.crawl import sites
from engine.store.database import Store
from engine.store.scheduling import claims
from tests.support.website import Reply

LIST = "/listjobs.json?project=orbweave"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """However slow the machine, no node counts as down and no retry falls due."""
    monkeypatch.setattr("engine.operate.crawl_nodes.STATUS_SECONDS", 120)
    monkeypatch.setattr("engine.operate.schedule_policy.FIRST_RETRY", 3600)


@pytest.fixture
def node(website):
    def start(busy=0):
        def schedule(seen):
            server.orders.append(order := dict(parse_qsl(seen.body.decode())))
            server.running.append({"id": order["jobid"]})
            return '{"status": "ok"}'

        def listing(_seen):
            return json.dumps({"status": "ok", "pending": [], "running": server.running, "finished": server.finished})

        server = website({"/schedule.json": schedule, LIST: listing})
        server.orders, server.running, server.finished = [], [{"id": f"other{n}"} for n in range(busy)], []
        return server

    return start


@pytest.fixture
def on_nodes(store):
    """The store, as a process that has been told of these nodes opens it."""
    opened = []

    def open_store(*urls, **changes):
        values = {**dict(store.settings), "scrapyd_url": ",".join(urls), **changes}
        opened.append(Store(type(store.settings)(**values)))
        return opened[-1]

    yield open_store
    for one in opened:
        one.close()


class Rounds(threading.Event):
    """Stops a scheduler after so many rounds."""

    def __init__(self, left):
        super().__init__()
        self.left = left

    def wait(self, _seconds):
        self.left -= 1
        if not self.left:
            self.set()


def add(store, number, **options):
    with store.write() as db:
        return sites.register(db, {"url": f"http://127.0.0.1:{number}/", "name": f"site{number}", **options})


def started(*nodes):
    return sorted(int(site_id) for node in nodes for order in node.orders for site_id in order["due"].split(","))


def test_the_least_busy_node_gets_the_job_unless_the_site_has_a_region(store, on_nodes, node):
    busy, idle = node(busy=5), node()
    nodes = on_nodes(f"EU={busy.url}", idle.url)
    for site in (add(store, 1), add(store, 2, region="eu"), add(store, 3, region="mars")):
        assert crawl_now(nodes, site)
    assert [order["recheck"] for order in idle.orders] == ["1", "3"]
    assert [order["recheck"] for order in busy.orders] == ["2"]
    assert not crawl_now(nodes, site)


def test_schedulers_that_race_or_restart_start_each_site_once(store, on_nodes, node):
    one, two = node(), node()
    ids = [add(store, number).id for number in range(1, 41)]
    racers = [Scheduler(on_nodes(one.url, two.url, schedule_jobs=10)) for _ in range(3)]
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda scheduler: scheduler.run(Rounds(3)), racers))
    Scheduler(on_nodes(one.url, two.url, schedule_jobs=99)).run(Rounds(1))
    assert started(one, two) == ids


def test_schedulers_that_race_do_not_overfill_a_node(store, on_nodes, node):
    only = node()
    for number in range(1, 21):
        add(store, number, region=f"region{number}")  # so that each needs a job of its own
    racers = [Scheduler(on_nodes(only.url, schedule_jobs=5)) for _ in range(3)]
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda scheduler: scheduler.run(Rounds(2)), racers))
    assert len(only.orders) == 5


def test_a_full_node_gets_no_more(store, on_nodes, node):
    full = node(busy=2)
    add(store, 1)
    Scheduler(on_nodes(full.url)).run(Rounds(1))
    assert full.orders == []


def test_small_sites_all_start_in_the_one_slot_that_is_left(store, on_nodes, node):
    full, half = node(busy=2), node(busy=1)
    ids = [add(store, number).id for number in range(1, 9)]
    Scheduler(on_nodes(full.url, half.url)).run(Rounds(1))
    assert (len(half.orders), started(half)) == (1, ids)


def test_a_dead_nodes_sites_go_to_another_once_its_claims_lapse(store, on_nodes, node, monkeypatch):
    monkeypatch.setattr("engine.operate.schedule_policy.FIRST_RETRY", 0)
    dying, spare = node(), node(busy=1)
    site = add(store, 1)
    scheduler = Scheduler(on_nodes(dying.url, spare.url))
    scheduler.run(Rounds(1))
    dying.pages[LIST] = Reply(status=502)
    scheduler.run(Rounds(1))
    assert (started(dying), started(spare)) == ([site.id], [])
    with store.write() as db:
        claims.renew(db, [dying.orders[0]["jobid"]], until=0)
    scheduler.run(Rounds(1))
    assert started(spare) == [site.id]


def test_a_job_that_leaves_no_run_is_reported_and_not_repeated_at_once(store, on_nodes, node, caplog):
    broken = node()
    add(store, 1)
    scheduler = Scheduler(on_nodes(broken.url))
    scheduler.run(Rounds(1))
    broken.finished.append(broken.running.pop())
    scheduler.run(Rounds(2))
    assert len(broken.orders) == 1
    assert "site1 failed: its job left no record" in caplog.text


def test_a_retry_goes_to_another_node(store, on_nodes, node, monkeypatch):
    monkeypatch.setattr("engine.operate.schedule_policy.FIRST_RETRY", 0)
    broken, busier = node(), node(busy=1)
    site = add(store, 1)
    scheduler = Scheduler(on_nodes(broken.url, busier.url))
    scheduler.run(Rounds(1))
    broken.finished.append(broken.running.pop())
    scheduler.run(Rounds(1))
    assert started(broken) == started(busier) == [site.id]


def test_a_node_that_refuses_the_job_costs_the_site_nothing(store, on_nodes, node):
    refusing, willing = node(), node(busy=1)
    refusing.pages["/schedule.json"] = '{"status": "error", "message": "Traceback\\nImportError: tantivy"}'
    site = add(store, 1)
    with pytest.raises(Unavailable, match=r"node http://127.0.0.1:\d+: ImportError: tantivy"):
        crawl_now(on_nodes(refusing.url), site)
    Scheduler(on_nodes(refusing.url, willing.url)).run(Rounds(1))
    assert started(willing) == [site.id]


def test_once_waits_for_room_when_the_only_free_node_has_refused_the_job(store, on_nodes, node):
    refusing, full = node(), node(busy=2)
    site = add(store, 1)

    def refuse(_seen):
        refusing.pages[LIST] = Reply(status=502)
        full.running.clear()
        return Reply(status=502)

    refusing.pages["/schedule.json"] = refuse
    Scheduler(on_nodes(refusing.url, full.url)).run_once(Rounds(2))
    assert started(full) == [site.id]


def test_a_nodes_password_goes_to_the_node_alone(store, on_nodes, node, caplog):
    caplog.set_level(logging.DEBUG)
    locked, working = node(), node()
    locked.pages[LIST] = Reply(status=401)
    add(store, 1)
    urls = [server.url.replace("//", "//me:hunter%2F2@") for server in (locked, working)]
    Scheduler(on_nodes(*urls)).run(Rounds(2))
    assert working.requests[0].headers["Authorization"] == "Basic " + base64.b64encode(b"me:hunter/2").decode()
    assert caplog.text.count("refused the user name or password") == 1
    with store.read() as db:
        assert "hunter" not in caplog.text + str(claims.every(db)) + str(working.orders)
    assert "postgresql" not in str(working.orders)


@pytest.mark.parametrize("url", ["me:hunter2@host", "http://me:hunter/2@host", "http://me:1/hunter@host", "ftp://host"])
def test_a_malformed_node_is_refused_and_not_repeated(orbweave, url):
    orbweave.variables["ORBWEAVE_SCRAPYD_URL"] = url
    with orbweave.store() as store, pytest.raises(BadInput, match="ORBWEAVE_SCRAPYD_URL") as refusal:
        Scheduler(store)
    assert "hunter" not in str(refusal.value)
