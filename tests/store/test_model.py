"""Random changes, failures and crashes, checked against a plain dict of what should be findable."""

import random
import time
from contextlib import closing, suppress

import pytest

from engine.crawl import crawl_start
from engine.crawl.crawl_end import CrawlEnd
from engine.crawl.identity import links_by_identity, text_fingerprint
from engine.crawl.recording import Recording
from engine.document import Document, Link, Resource
from engine.index.sync import Sync
from engine.model import Excluded, Failed, Fetched, Reason, Unchanged, Visit
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.store.crawl import frontier, pages, sites
from engine.urls import fingerprint

HOME = "http://a.test/"
URLS = [HOME, *(f"{HOME}{n}" for n in range(9))]  # too few for the guard to hold anything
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
                    finished = True
            sync.catch_up()
            foresee(stored, known, web)

            hits = searcher.search(SearchRequest(limit=100)).hits
            assert sorted(hit.snippet for hit in hits) == sorted({text for text, _ in stored.values()})
            assert all(stored[hit.url][0] == hit.snippet for hit in hits)
            with store.read() as db:
                kept = {page.url for page in pages.where(db) if page.searchable or page.reason is Reason.DUPLICATE}
            assert kept == set(stored)
