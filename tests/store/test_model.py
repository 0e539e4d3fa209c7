"""Random changes, failures and crashes, checked against plain dicts.

The first model says exactly what is findable after each crawl. The second says what must never happen at any moment.
"""

import random
import time
from contextlib import closing, suppress

import pytest
from sqlalchemy import event

from engine.crawl import crawl_start
from engine.crawl.crawl_end import CrawlEnd
from engine.crawl.fingerprints import links_by_identity, text_fingerprint
from engine.crawl.recording import Recording
from engine.document import Document, Link, Resource
from engine.index.sync import Sync
from engine.model import Excluded, Failed, Fetched, Reason, Unchanged, Visit
from engine.operate import site_changes
from engine.options import DAY, HOUR
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.store.crawl import frontier, pages, sites, snapshots
from engine.urls import fingerprint
from tests.signals import library

HOME = "http://a.test/"
URLS = [HOME, *(f"{HOME}{n}" for n in range(9))]
WORDS = ["amber", "birch", "cedar", "dune", "ember", "fjord", "grove", "heath", "inlet", "jetty", "knoll", "loch"]
GONE, FAILING = "gone", "failing"


class Crash(Exception):
    pass


def visit(page, web):
    if web[page.url] == GONE:
        outcome = Excluded(Reason.NOT_FOUND)
    elif web[page.url] == FAILING:
        outcome = Failed(Reason.TIMEOUT)
    elif (body_hash := fingerprint(repr(web[page.url]))) == page.body_hash:
        outcome = Unchanged()
    else:
        document = Document(text=web[page.url][0], links=[Link(url) for url in web[page.url][1]])
        resource = Resource(page.url, b"")
        outcome = Fetched(resource, document, body_hash, text_fingerprint(document, resource))
    made = Visit(page, outcome, time.time())
    made.links = links_by_identity(made)
    return made


def crawl(store, sync, web, chance):
    """A deep crawl in batches of any size and order, which may crash in any transaction."""

    def transact(work):
        with store.write() as db:
            result = work(db)
            if chance.random() < 0.08:
                raise Crash
            return result

    def begin(db):
        run = crawl_start.begin(db, sites.register(db, {"url": HOME}), "job", time.time(), deep=True, limit=None)
        return run, CrawlEnd(db, run)

    def step(db):
        if waiting := frontier.take(db, run.site.id, "a.test", 100):
            batch = chance.sample(waiting, chance.randint(1, len(waiting)))
            Recording(db, {run.site.id: run}).record([visit(page, web) for page in batch])
            return True
        return crawl_end.conclude(db, time.time(), start_answered=True)

    run, crawl_end = transact(begin)
    while transact(step):
        if chance.random() < 0.2:
            sync.step(0.01)


def reachable(stored):
    found = [HOME]
    for url in found:
        found += [link for link in stored.get(url, ("", ()))[1] if link not in found]
    return set(found)


def foresee(stored, known, web):
    """Update the model: the known URLs and all that they lead to are visited, and then the orphans leave."""
    visited = list(known)
    for url in visited:
        if web[url] == GONE:
            stored.pop(url, None)
        elif web[url] != FAILING:
            stored[url] = web[url]
            visited += [link for link in web[url][1] if link not in visited]
    known.update(visited)
    if all(web[url] != FAILING for url in known):
        for url in known - reachable(stored):
            known.remove(url)
            stored.pop(url, None)


@pytest.mark.parametrize("seed", range(3))
def test_what_is_findable_follows_the_model(store, seed):
    chance = random.Random(seed)

    def page():
        return chance.choice(WORDS), tuple(chance.sample(URLS[1:], chance.randint(1, 3)))

    web, stored, known = {url: page() for url in URLS}, {}, {HOME}
    with closing(Sync(store)) as sync, closing(Searcher(store)) as searcher:
        for _ in range(12):
            web |= {url: page() for url in URLS if web[url] == FAILING or chance.random() < 0.2}
            web[chance.choice(URLS[1:])] = chance.choice([GONE, GONE, FAILING])
            finished = False
            while not finished:
                with suppress(Crash):
                    crawl(store, sync, web, chance)
                    finished = not site_changes.confirm(store, "a.test")  # here, every change is a real one
            sync.catch_up()
            foresee(stored, known, web)

            hits = searcher.search(SearchRequest(limit=100)).hits
            assert sorted(hit.snippet for hit in hits) == sorted({text for text, _ in stored.values()})
            assert all(stored[hit.url][0] == hit.snippet for hit in hits)
            with store.read() as db:
                kept = {page.url for page in pages.where(db) if page.searchable or page.reason is Reason.DUPLICATE}
            assert kept == set(stored)


HOSTS, PATHS = ("a.test", "b.test"), ["/", "/1", "/2", "/3", "/4"]
NOTICES = [
    '<meta name="robots" content="noindex,nofollow"><p>Blocked until you prove to be human. Ray {id}</p>',
    "<h1>{title}</h1><p>Blocked: the database did not answer within {id} ms.</p>",
]


class World:
    """Two sites that link to each other. Each version of a page has a word of its own, also in its links' text."""

    def __init__(self, store, chance):
        self.store, self.chance = store, chance
        self.library, self.searcher = library.Library(store), Searcher(store)
        self.words = {(host, path): [] for host in HOSTS for path in PATHS}  # oldest first
        self.answers = {}  # the status or the notice that a page gives in place of its text
        self.safe = {}  # the version of each page that a finished crawl has stored
        self.private, self.locked = set(), set()  # hosts; pages that a crawl has found locked
        for address in self.words:
            self.edit(address)

    def edit(self, address):
        self.words[address].append("q" + "".join(self.chance.choices(library.SYLLABLES, k=5)))

    def web(self, host):
        served = {}
        for path in PATHS:
            word = self.words[host, path][-1]
            links = "".join(library.link(other, "") for other in PATHS)
            links += "".join(library.link(f"http://{other}{path}", word) for other in HOSTS)
            page = library.page(f"Page {path}", f"<p>{word}</p>{library.prose(word, 30)}{links}")
            served[path] = self.answers.get((host, path), page)
        return served

    def block(self, host, paths):
        notice = self.chance.choice(NOTICES)
        for path in paths:
            self.answers[host, path] = notice.format(title=f"Page {path}", id=self.chance.getrandbits(40))

    def toggle_privacy(self, host):
        self.private ^= {host}
        with self.store.write() as db:
            sites.change(db, sites.named(db, host), {"groups": "staff" if host in self.private else ""})

    def crawl(self, host):
        """The crawl dies between any two of its transactions, and is run again until it ends."""
        answers = {address: self.answers.get(address) for address in self.words if address[0] == host}
        self.locked -= {address for address, answer in answers.items() if answer is None}

        def between():
            self.note_401s(host)
            if self.chance.random() < 0.15:
                self.sync_until_killed()
            self.check()
            if self.chance.random() < 0.1:
                raise Crash

        finished = False
        while not finished:
            with suppress(Crash):
                self.library.fetch(self.web(host), host, between, self.chance)
                finished = True
        if None in answers.values():
            self.locked |= {address for address, answer in answers.items() if answer == 403}
        self.safe |= {address: len(self.words[address]) - 1 for address, answer in answers.items() if answer is None}

    def note_401s(self, host):
        """A page must be hidden from the transaction that takes it from the frontier."""
        with self.store.read() as db:
            site = sites.named(db, host)
            waiting = {page.url for page in frontier.take(db, site.id, host, 100)}
        locked = (path for path in PATHS if self.answers.get((host, path)) == 401)
        self.locked |= {(host, path) for path in locked if f"http://{host}{path}" not in waiting}

    def sync_until_killed(self):
        """Kill a sync at one of its commits to the store or the index, and go on with a new one."""
        steps = iter(range(self.chance.randrange(14)))

        def step(_):
            if next(steps, None) is None:
                raise Crash

        sync, self.library.backend.hook = self.library.sync, step
        event.listen(self.store.engine, "commit", step)
        with suppress(Crash), closing(sync):
            self.chance.choice([sync.catch_up, sync.catch_up, sync.write_access, lambda: sync.step(1), sync.rebuild])()
        event.remove(self.store.engine, "commit", step)
        self.library = library.Library(self.store)

    def check(self):
        hidden = [address for address in self.words if address[0] in self.private or address in self.locked]
        secrets = [word for address in hidden for word in self.words[address]]
        shown = self.searcher.search(SearchRequest(limit=100))
        assert not {f"http://{host}{path}" for host, path in hidden} & {hit.url for hit in shown.hits}
        told = [shown]
        if secrets:
            told.append(self.searcher.search(SearchRequest(" OR ".join(secrets), autocorrect=False)).hits)
            assert told[-1] == []
            word = self.chance.choice(secrets)
            told += [self.searcher.complete(word[:-2], ("public",)), self.searcher.search(SearchRequest(word[:-1]))]
        assert [word for word in secrets if word in repr(told)] == []
        assert "Blocked" not in repr(told)

        with self.store.read() as db:
            own = {page.id: page.url for page in pages.where(db) if page.visited_at}
            texts = {own[page_id]: document.text for page_id, document in snapshots.documents(db, own).items()}
        for (host, path), version in self.safe.items():
            assert any(word in texts[f"http://{host}{path}"] for word in self.words[host, path][version:])

    def check_that_all_else_is_found(self):
        self.library.sync.catch_up()
        self.check()
        for (host, path), version in self.safe.items():
            if (host, path) not in self.locked:
                request = SearchRequest(self.words[host, path][version], ("public", "staff"), autocorrect=False)
                assert f"http://{host}{path}" in [hit.url for hit in self.searcher.search(request).hits]


def test_no_outsider_sees_a_private_word_and_no_good_text_is_lost(store, monkeypatch):
    chance, real_time, ahead = random.Random(f"0 {store.shared}"), time.time, 0.0
    monkeypatch.setattr(time, "time", lambda: real_time() + ahead)
    world = World(store, chance)
    for host in HOSTS:
        world.library.crawl(world.web(host), host)
        world.crawl(host)
    troubles = ["401", "403", "notice"] * 2
    chance.shuffle(troubles)
    for trouble in troubles:
        host, paths = chance.choice(HOSTS), chance.sample(PATHS, chance.choice([2, 3, 5]))
        for answer in (trouble, None):
            ahead = chance.choice([0, 8 * HOUR, -8 * HOUR, 12 * DAY, -12 * DAY])
            if answer == "notice":
                world.block(host, paths)
            else:
                world.answers = {(host, path): int(answer) for path in paths if answer}
            world.edit((host, chance.choice(PATHS)))
            if chance.random() < 0.5:
                world.toggle_privacy(chance.choice(HOSTS))
                world.check()
            world.crawl(host)
            world.sync_until_killed()
            world.check()
            if chance.random() < 0.5:
                world.check_that_all_else_is_found()
    world.check_that_all_else_is_found()
    world.searcher.close()
