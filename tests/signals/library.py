"""Sites that are crawled in-process, from a dict, into a real store and a real index that can be looked into."""

import random
import time
from contextlib import closing, contextmanager
from dataclasses import asdict

from engine.crawl import crawl_start
from engine.crawl.crawl_end import CrawlEnd
from engine.crawl.fingerprints import links_by_identity, text_fingerprint
from engine.crawl.recording import Recording
from engine.document import Resource
from engine.extract.extraction import extract
from engine.index.sync import Sync
from engine.model import Excluded, Failed, Fetched, Reason, Redirected, Unchanged, Visit
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.store.crawl import frontier, runs, sites
from engine.urls import fingerprint

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def prose(seed, words=120):
    """Paragraphs of made-up words, the same for the same seed."""
    chance = random.Random(seed)
    made = ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 3))) for _ in range(words)]
    return "".join(f"<p>{' '.join(made[at : at + 30])}.</p>" for at in range(0, words, 30))


def page(title, body="", head=""):
    return f'<html lang="en"><title>{title}</title>{head}<h1>{title}</h1>{body}'


def link(url, text="more", rel=""):
    return f'<p>See also <a href="{url}" rel="{rel}">{text}</a> for what follows from this.</p>'


def with_index(pages):
    """Add a start page that links to all the others."""
    return {"/": page("Start", prose("start") + "".join(link(path, "") for path in pages)), **pages}


class Watched:
    """A backend that keeps a copy of what the real one has committed, and can be made to fail."""

    def __init__(self, backend):
        self._backend = backend
        self.documents = {}
        self.refused = set()  # URLs
        self.hook = lambda moment: None

    def __getattr__(self, name):
        return getattr(self._backend, name)

    def writer(self, pages):
        return self._watch(self._backend.writer(pages), dict(self.documents))

    def rebuild(self, pages):
        return self._watch(self._backend.rebuild(pages), {})

    @contextmanager
    def _watch(self, opened, draft):
        with opened as self._writer:
            self._draft = draft
            yield self
            self.hook("before commit")
        self.documents = self._draft
        self.hook("after commit")

    def write(self, documents, deletions):
        accepted = [document for document in documents if document.url not in self.refused]
        assert not self._writer.write(accepted, deletions)
        self._draft = {key: kept for key, kept in self._draft.items() if key not in deletions}
        self._draft |= {document.id: document for document in accepted}
        return {document.id: "too odd" for document in documents if document.url in self.refused}

    def commit(self):
        self._writer.commit()


class Library:
    def __init__(self, store):
        self.store, self.now = store, None
        self.sync = Sync(store, clock=lambda: self.now or time.time())
        self.backend = self.sync._backend = Watched(self.sync._backend)

    def crawl(self, web, host="a.test", **options):
        self.fetch(web, host, **options)
        return self.sync.catch_up()

    def fetch(self, web, host="a.test", between=lambda: None, order=None, also=(), deep=True, **options):
        """A crawl with no sync, which returns its alarm. `web` maps a path to HTML, bytes, a status or a `Redirected`.

        `also` names further hosts of the site, which serve the same paths.
        """
        with self.store.write() as db:
            site = sites.register(db, {"url": f"http://{host}/", "name": host, **options})
            run = crawl_start.begin(db, site, "job", time.time(), deep=deep, limit=None)
            crawl_end = CrawlEnd(db, run)
        while True:
            with self.store.write() as db:
                if waiting := [one for name in (host, *also) for one in frontier.take(db, site.id, name, 500)]:
                    batch = order.sample(waiting, order.randint(1, len(waiting))) if order else waiting
                    Recording(db, {site.id: run}).record([_visit(one, web) for one in batch])
                elif not crawl_end.conclude(db, time.time(), start_answered=True):
                    runs.end(db, run.id, site.id, time.time(), "finished", None)
                    return crawl_end.alarm(db)
            between()

    def __getitem__(self, address):
        """The indexed document of a path of a.test, or of `host/path`."""
        url = f"http://a.test{address}" if address.startswith("/") else f"http://{address}"
        return {document.url: document for document in self.backend.documents.values()}[url]

    def originals(self):
        """Each copy's address, with that of its original."""
        held = self.backend.documents
        return {_short(one.url): _short(held[one.original_id].url) for one in held.values() if one.original_id}

    def contents(self):
        """The whole index, without the ids and times that differ from crawl to crawl."""
        held, originals = self.backend.documents.values(), self.originals()
        blank = {"id": None, "crawled_at": None}
        return {one.url: asdict(one) | blank | {"original_id": originals.get(_short(one.url))} for one in held}

    def find(self, query="", **request):
        with closing(Searcher(self.store)) as searcher:
            asked = SearchRequest(query, **{"groups": None, "limit": 1000, "autocorrect": False, **request})
            return [_short(hit.url) for hit in searcher.search(asked).hits]


def _short(url):
    return url.removeprefix("http://").removeprefix("a.test")


def _visit(stored, web):
    content = web.get("/" + stored.url.split("/", 3)[3])
    if isinstance(content, int):
        return Visit(stored, Failed(Reason.HTTP_ERROR, f"HTTP {content}"), time.time(), content)
    if content is None or isinstance(content, Redirected):
        outcome = content or Excluded(Reason.NOT_FOUND)
    elif fingerprint(content) == stored.body_hash:
        outcome = Unchanged()
    else:
        headers = {"content-type": "text/html; charset=utf-8"} if isinstance(content, str) else {}
        resource = Resource(stored.url, content.encode() if headers else content, headers)
        document = extract(resource)
        outcome = Fetched(resource, document, fingerprint(content), text_fingerprint(document, resource))
    visit = Visit(stored, outcome, time.time())
    visit.links = links_by_identity(visit)
    return visit
