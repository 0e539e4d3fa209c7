"""An installation's web application: in this process for speed, or as `orbweave serve`."""

import re
from contextlib import closing, contextmanager

from selectolax.lexbor import LexborHTMLParser
from starlette.testclient import TestClient

from engine.search.searcher import Searcher
from engine.web.app import create_app
from engine.web.feedback_queue import FeedbackQueue
from engine.web.services import Services

PASSWORD = "correct horse"


class Visitor(TestClient):
    """A browser without scripts."""

    def page(self, path, **parameters):
        return LexborHTMLParser(self.get(path, params=parameters or None).text)

    def texts(self, path, selector, **parameters):
        return [" ".join(node.text().split()) for node in self.page(path, **parameters).css(selector)]

    def form(self, source, selector):
        """What a form would send. `source` is the path of its page, or an answer that holds the page."""
        page = self.page(source) if isinstance(source, str) else LexborHTMLParser(source.text)
        fields = (field.attributes for field in page.css_first(selector).css("input"))
        sent = (field for field in fields if field.get("type") not in ("radio", "checkbox") or "checked" in field)
        return {field["name"]: field.get("value", "on") or "" for field in sent}

    def form_token(self):
        return self.page("/preferences").css_first("[name=csrf]").attrs["value"]

    def submit(self, path, **fields):
        return self.post(path, data={"csrf": self.form_token(), **fields}, follow_redirects=False)

    def sign_in(self, name, password=PASSWORD, **fields):
        return self.submit("/signin", name=name, password=password, **fields)

    def hits(self, query, **parameters):
        return self.get("/api/search", params={"q": query, **parameters}).raise_for_status().json()["hits"]


def follow(visitor, path, selector, text):
    return next(link.attrs["href"] for link in visitor.page(path).css(selector) if text in link.text())


class Application:
    def __init__(self, services, loopback):
        self.store, self.feedback_queue = services.store, services.feedback_queue
        self.app = create_app(services, loopback=loopback)

    def visitor(self, name=None, address="127.0.0.1", **options):
        visitor = Visitor(self.app, **{"base_url": "http://localhost", "client": (address, 5000), **options})
        assert name is None or visitor.sign_in(name).status_code == 303
        return visitor

    def rows(self, table):
        self.feedback_queue.flush()
        with self.store.read() as db:
            return db.exec_driver_sql(f"SELECT * FROM {table}").all()


@contextmanager
def application(store, loopback=True):
    with store, closing(Searcher(store)) as searcher:
        yield Application(Services(store, searcher, FeedbackQueue(store)), loopback)


@contextmanager
def serving(installation, *arguments):
    """The process, with its `url` and the second line that it printed, as `hint`."""
    process = installation.start("orbweave", "serve", "--port", "0", *arguments)
    try:
        process.url = re.search(r"http://\S+(?=/)", process.stdout.readline() or process.stderr.read())[0]
        process.hint = process.stdout.readline()
        yield process
    finally:
        process.terminate()
        process.log = installation.finish(process).stderr
