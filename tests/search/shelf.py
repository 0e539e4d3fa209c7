"""An index that a test fills directly, with no crawl."""

import uuid

import httpx

from engine.index.backend_choice import open_backend
from engine.index.document import IndexDocument
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.store import facts
from engine.store.indexing import index_record
from engine.urls import fingerprint
from tests.support.installation import Installation


def page_id(name):
    return fingerprint(name) >> 23


def page(name, body="", **fields):
    """The page /name of the site `docs`."""
    defaults = {"url": f"https://docs.test/{name}", "site_id": 1, "site": "docs", "title": "Untitled"}
    return IndexDocument(**{"id": page_id(name), **defaults, "body": body, **fields})


def name_of(url):
    return url.rpartition("/")[2]


class Shelf:
    def __init__(self, installation):
        self.installation = installation
        self.store = installation.store()
        self.backend = open_backend(self.store.settings)
        self.searcher = Searcher(self.store)
        with self.store.write() as db:
            index_record.update(db, where=self.backend.describe())  # so that the store takes the index for its own

    @classmethod
    def at(cls, home, **variables):
        return cls(Installation(home, **variables))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for part in (self.searcher, self.backend, self.store):
            part.close()

    def put(self, *pages, delete=(), **bodies):
        """Index pages, each given whole or as name="body", and announce it as the sync does."""
        with self.backend.writer() as writer:
            documents = [*pages, *(page(name, body) for name, body in bodies.items())]
            rejected = writer.write(documents, [page_id(name) for name in delete])
        with self.store.write() as db:
            facts.put(db, "index_generation", uuid.uuid4().hex)
        return rejected

    def search(self, query="", **request):
        return self.searcher.search(SearchRequest(query, **request))

    def names(self, query="", **request):
        """The names of the hits, best first."""
        return [name_of(hit.url) for hit in self.search(query, **{"autocorrect": False, "limit": 50, **request}).hits]

    def finds(self, expected, **request):
        """Check which pages each query finds, in any order. The names have spaces between them."""
        found = {query: sorted(self.names(query, **request)) for query in expected}
        assert found == {query: sorted(names.split()) for query, names in expected.items()}

    def post(self, path, body):
        """A plain request to the cluster's index."""
        settings = self.store.settings
        return httpx.post(
            f"{settings.elasticsearch_url.get_secret_value()}/{settings.index}/{path}", json=body, timeout=30
        )

    def template(self, **params):
        answer = self.post("_search/template", {"id": self.store.settings.index, "params": params})
        return [name_of(hit["_source"]["url"]) for hit in answer.raise_for_status().json()["hits"]["hits"]]
