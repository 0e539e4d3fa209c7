"""A website behind a sign-in form, and one job that crawls many sites."""

import secrets
import threading
from http.cookies import SimpleCookie
from urllib.parse import parse_qs, quote

from engine.store.crawl import runs, sites
from tests.support.website import Reply, redirect

PASSWORD = "correct horse & 电池"
FORM = """<title>Observatory</title><p>Staff of the observatory only.</p>
<form action="/search"><input name="q"></form>
<form method="post" action="{action}"><input type="hidden" name="csrf" value="{token}">
<input name="tenant" value="main"><input name="j_username"><input type="password" name="j_password">
<button name="go" value="yes">Enter</button></form>"""
BY_FORM = {"auth": "form", "auth_user": "ann", "auth_secret_env": "PORTAL_PASSWORD"}


def chapters(count):
    links = "".join(f'<a href="/{number}">more</a> ' for number in range(count))
    return {"/": f"<h1>Contents</h1>{links}"} | {f"/{n}": f"<h1>Chapter {n}</h1>nebula {n}" for n in range(count)}


class Portal:
    """Serve it as `{"*": portal}`. A session lasts `lifetime` pages.

    `refusal` is how it answers strangers: a kind, a status, or a function of the path.
    """

    def __init__(self, pages, refusal="redirect", lifetime=1000, public=(), action="/session", form=FORM):
        self.pages, self.refusal, self.lifetime, self.public = pages, refusal, lifetime, public
        self.action, self.form = action, form
        self.sessions = {}  # the pages that each has left
        self.posts = 0
        self._lock = threading.Lock()

    def __call__(self, seen):
        cookie = SimpleCookie(seen.headers["Cookie"] or "").get("sid")
        session = cookie and cookie.value
        with self._lock:
            if seen.method == "POST":
                return self._sign_in(session, parse_qs(seen.body.decode()))
            if seen.path.startswith("/login"):
                return self._form()
            if seen.path in ("/robots.txt", "/sitemap.xml", *self.public):
                return self.pages.get(seen.path)
            if not self.sessions.get(session):
                return self._refuse(seen.path)
            self.sessions[session] -= 1
            return self.pages.get(seen.path)

    def _form(self):
        """Each showing begins a new session, to which its token belongs."""
        session = secrets.token_hex()
        form = self.form.format(token=session[::-1], action=self.action)
        return Reply(form, headers={"Set-Cookie": f"sid={session}; Path=/; HttpOnly"})

    def _sign_in(self, session, fields):
        self.posts += 1
        wanted = {
            "csrf": (session or "")[::-1],
            "tenant": "main",
            "j_username": "ann",
            "j_password": PASSWORD,
            "go": "yes",
        }
        if fields != {name: [value] for name, value in wanted.items()}:
            return self._form()
        session = secrets.token_hex()
        self.sessions[session] = self.lifetime
        return redirect("/", 303, **{"Set-Cookie": f"sid={session}; Path=/; HttpOnly"})

    def _refuse(self, path):
        if callable(self.refusal):
            return self.refusal(path)
        if self.refusal == "redirect":
            return redirect(f"/login?next={quote(path)}", 302)
        if self.refusal == "notice":
            return '<p>Time is up.</p><script>location.href = "/login"</script>'
        return self._form() if self.refusal == "form" else Reply("No entry", self.refusal)


def register(orbweave, **options_by_name):
    with orbweave.store() as store, store.write() as db:
        return [sites.register(db, {"name": name, **options}).id for name, options in options_by_name.items()]


def last_run(orbweave, name):
    with orbweave.store() as store, store.read() as db:
        return runs.latest(db)[sites.named(db, name).id]


def files_holding(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
