"""The sync's promises: it loses nothing, repeats nothing, and gives one index for one store."""

import os
import random
import shutil
from contextlib import closing, suppress

import pytest
from sqlalchemy import text

from engine.errors import BadInput, Unavailable
from engine.index.embedded import writer
from engine.index.sync import Sync, SyncReport, batches
from engine.model import Redirected
from engine.signals import updating
from engine.store import facts
from engine.store.crawl import sites
from engine.store.indexing import index_queue
from engine.store.indexing.sync_lock import sync_lock
from engine.store.signals import minhashes, page_signals
from engine.workers import second_process
from engine.workers.process import read_message
from tests.signals.library import link, page, prose, with_index

WEB = with_index({f"/{n}": page(f"Part {n}", prose(n)) for n in range(12)})


class Killed(BaseException):
    pass


def saying(word):
    return WEB | {"/3": page("Part 3", f"<p>{word}</p>" + prose(3))}


def at(moment, action):
    """A hook that acts once."""
    waiting = [action]
    return lambda now: now == moment and waiting and waiting.pop()()


def kill():
    raise Killed


def read(library, function, *arguments):
    with library.store.read() as db:
        return function(db, *arguments)


def test_only_what_differs_is_written(either_library):
    library = either_library
    assert library.crawl(WEB).written == 13
    generation = read(library, facts.get, "index_generation")
    assert library.crawl(WEB) == SyncReport()
    assert library.crawl(WEB | {"/3": WEB["/3"].replace("h1>", "H1>")}) == SyncReport()
    assert read(library, facts.get, "index_generation") == generation

    assert library.crawl(saying("walrus")) == SyncReport(written=1)
    assert read(library, facts.get, "index_generation") != generation
    assert read(library, index_queue.count) == 0


def test_steps_make_pages_searchable_and_leave_no_trace_in_the_statistics(library):
    library.fetch(WEB, between=lambda: library.sync.step(10))
    assert len(library.find()) == 13
    library.sync.catch_up()
    assert library.backend.stale() == 0


@pytest.mark.parametrize("method", ["catch_up", "rebuild"])
def test_a_change_during_a_sync_is_not_missed(either_library, method):
    library = either_library
    library.crawl(WEB)
    library.fetch(saying("walrus"))
    found_meanwhile = []

    def crawl_and_search():
        library.fetch(saying("narwhal"), between=lambda: library.sync.step(1))
        found_meanwhile.extend(library.find())

    library.backend.hook = at("before commit", crawl_and_search)
    getattr(library.sync, method)()
    library.sync.catch_up()
    assert (len(found_meanwhile), library.find("narwhal"), library.find("walrus")) == (13, ["/3"], [])


def test_a_change_that_was_committed_but_not_recorded_can_be_undone(library):
    library.crawl(WEB)
    library.backend.hook = at("after commit", kill)
    with pytest.raises(Killed):
        library.crawl(saying("walrus") | {"/4": None})
    library.crawl(WEB)
    assert (library.find("walrus"), len(library.find())) == ([], 13)


def test_a_step_gives_way_to_another_sync(either_library):
    either_library.fetch(WEB)
    with sync_lock(either_library.store, wait=True):
        assert either_library.sync.step(1) == SyncReport()
    assert either_library.sync.step(1).written == 13


def test_a_sync_that_lost_its_lock_has_its_pages_written_again(open_library, postgres):
    library = open_library(**postgres)
    library.crawl(WEB)
    ours = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    cut = text(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory' AND {ours}")
    library.backend.hook = at("before commit", lambda: read(library, lambda db: db.execute(cut)))
    with pytest.raises(Unavailable, match="connection to the store broke"):
        library.crawl(saying("walrus"))
    assert library.sync.catch_up().written == 1


def test_a_rejected_page_is_remembered_and_blocks_no_other(library):
    library.crawl(saying("secret"))
    page_id = library["/3"].id
    library.backend.refused = {"http://a.test/3"}
    report = library.crawl(saying("walrus") | {"/4": page("Narwhal", prose(4))})
    assert report.rejected == read(library, page_signals.rejected) == {"http://a.test/3": "too odd"}
    assert read(library, page_signals.index_status, page_id).rejected == "too odd"
    assert (library.find("narwhal"), library.find("secret")) == (["/4"], [])

    library.backend.refused = set()
    library.sync.rebuild()
    assert (library.find("walrus"), read(library, page_signals.rejected)) == (["/3"], {})


def test_a_large_write_reports_its_rejections_late_and_loses_none(library, monkeypatch):
    monkeypatch.setattr(writer, "FEWEST_FOR_TWO_PROCESSES", 1)
    monkeypatch.setattr(batches, "MOST_PAGES", 2)
    encode, refused = writer.encode, {"http://a.test/1", "http://a.test/11"}
    monkeypatch.setattr(writer, "encode", lambda one: encode(one) | ({"date": 2**70} if one.url in refused else {}))
    monkeypatch.setattr(writer.SecondProcess, "start", lambda *_: None)  # a worker would not have the patch above
    library.fetch(WEB)
    with closing(Sync(library.store)) as sync:
        report = sync.catch_up()
    assert report.rejected.keys() == read(library, page_signals.rejected).keys() == refused
    assert report.written == len(WEB) - 2
    assert [library.find(f'"part {n}"') for n in (0, 1, 10, 11)] == [["/0"], [], ["/10"], []]


def test_a_batch_ends_with_a_long_page_and_no_page_is_left_out(library, monkeypatch):
    monkeypatch.setattr(batches, "MOST_BYTES", 20_000)
    library.crawl(WEB | {"/3": page("Part 3", prose(3, 30_000))})
    long, unstored = library["/3"].id, 10**9
    others = [library[f"/{n}"].id for n in (0, 1, 2)]
    asked = [others[0], long, others[1], unstored, others[2]]
    assert list(batches.batches(library.store, asked)) == [asked[:2], asked[2:]]


@pytest.mark.skipif(os.cpu_count() == 1, reason="one core gets no second process")
def test_a_sync_in_two_processes_gives_what_one_gives(library, monkeypatch):
    def results():
        signatures = read(library, minhashes.by_ids, read(library, page_signals.every_id))
        return signatures, library.contents(), [library.find(f"part {n}") for n in range(3)]

    library.crawl(WEB)
    alone, answers = results(), []
    for module in (updating, writer):
        monkeypatch.setattr(module, "FEWEST_FOR_TWO_PROCESSES", 1)
    # It waits for its worker, and leaves all the work to it.
    monkeypatch.setattr(second_process.SecondProcess, "_is_ready", lambda it: it._ready and not it._ready.exception())
    monkeypatch.setattr(second_process._Part, "take_back", lambda _: False)
    monkeypatch.setattr(second_process, "read_message", lambda it: answers.append(read_message(it)) or answers[-1])
    library.sync.rebuild()
    assert results() == alone
    assert {type(answer[0]) for answer in answers if answer} == {tuple, dict}  # measures, and encoded pages


def test_an_erased_site_leaves_nothing_behind(either_library):
    library = either_library
    library.crawl(WEB)
    with library.store.write() as db:
        sites.erase(db, sites.named(db, "a.test").id)
    library.sync.catch_up()
    tables = ("signals", "likenesses", "bands", "templates", "marks")
    assert [
        read(library, lambda db, name: db.scalar(text(f"SELECT count(*) FROM {name}")), name) for name in tables
    ] == [0] * 5
    assert library.find() == []


def test_a_deleted_index_is_built_again(library):
    library.crawl(WEB)
    shutil.rmtree(library.store.settings.home / "index")
    assert library.sync.catch_up().written == len(library.find()) == 13


def test_switching_to_a_cluster_and_back_loses_no_change(open_library, cluster):
    embedded, clustered = open_library(), open_library(**cluster)
    for library, word in ((clustered, "heron"), (embedded, "walrus"), (clustered, "narwhal")):
        library.crawl(saying(word))
    embedded.sync.catch_up()
    assert embedded.find("narwhal") == clustered.find("narwhal") == ["/3"]


def test_only_reindex_takes_over_the_cluster_index_of_another_store(open_library, cluster):
    ours, stranger = open_library(**cluster), open_library("other", **cluster)
    ours.crawl(WEB)
    stranger.fetch({"/": page("Elsewhere")}, "b.test")
    for attempt in (stranger.sync.check, stranger.sync.catch_up, lambda: stranger.sync.step(1)):
        with pytest.raises(BadInput, match="holds 13 pages that did not come from the store"):
            attempt()
    assert len(ours.find()) == 13
    stranger.sync.rebuild()
    assert ours.find() == ["b.test/"]


def test_a_kill_just_after_a_swap_does_not_disown_the_cluster_index(open_library, cluster):
    library = open_library(**cluster)
    library.backend.hook = at("after commit", kill)
    with pytest.raises(Killed):
        library.crawl(WEB)
    assert library.sync.catch_up().written == 13


def test_an_outage_loses_nothing(open_library, cluster, website):
    library = open_library(**cluster)
    library.crawl(WEB)
    stopped = website({})
    stopped.stop()
    with pytest.raises(Unavailable):
        open_library(**cluster | {"ORBWEAVE_ELASTICSEARCH_URL": stopped.url}).crawl(saying("walrus"))
    assert library.sync.catch_up().written == 1


def test_a_shared_database_refuses_a_second_embedded_index(open_library, postgres):
    open_library(**postgres).crawl(WEB)
    with closing(Sync(open_library("elsewhere", **postgres).store)) as sync:
        with pytest.raises(BadInput, match="an embedded index can't be shared"):
            sync.catch_up()
        assert sync.rebuild().written == 13


def random_page(chance, host):
    """Pages share a few stories, a banner and link texts, so that every signal has something to do."""
    paths = [f"http://{chance.choice([host, host, 'a.test', 'b.test'])}/{chance.randrange(14)}" for _ in range(3)]
    if chance.random() < 0.2:
        return chance.choice([None, Redirected(paths[0])])
    story = chance.randrange(9)
    links = "".join(link(path, chance.choice(["heron", "walrus", "tern"])) for path in paths)
    return page(f"Story {story}", "<p>Our banner</p>" * (chance.random() < 0.6) + prose(story, 300) + links)


@pytest.mark.parametrize("seed", range(4))
def test_syncs_that_are_killed_anywhere_end_with_the_index_of_a_rebuild(library, monkeypatch, seed):
    chance, write, risk = random.Random(seed), library.store.write, [0.0]

    def perhaps_die(*moment):
        if chance.random() < risk[0]:
            raise Killed

    def killable(action):
        risk[0] = 0.06
        with suppress(Killed):
            action()
        risk[0] = 0.0

    monkeypatch.setattr(library.store, "write", lambda: perhaps_die() or write())
    library.backend.hook = perhaps_die
    webs = {host: {f"/{n}": random_page(chance, host) for n in range(14)} for host in ("a.test", "b.test")}
    for _ in range(4):
        for host, web in webs.items():
            web |= {path: random_page(chance, host) for path in chance.sample(sorted(web), 2)}
            library.fetch(with_index(web), host, lambda: killable(lambda: library.sync.step(1)), chance)
            killable(library.sync.catch_up)
        library.sync.catch_up()
        kept_up = library.contents()
        with write() as db:
            for table in ("signals", "likenesses", "bands", "templates"):
                db.execute(text(f"DELETE FROM {table}"))
        library.sync.rebuild()
        assert kept_up == library.contents()


def test_the_index_does_not_depend_on_the_order_of_a_crawl_or_its_steps(open_library):
    chance = random.Random(1)
    web = with_index({f"/{n}": random_page(chance, "a.test") for n in range(40)})
    unbroken, shuffled = open_library(), open_library("other")
    unbroken.crawl(web)
    shuffled.crawl(web, between=lambda: shuffled.sync.step(1), order=chance)
    assert unbroken.originals()
    assert unbroken.contents() == shuffled.contents()
