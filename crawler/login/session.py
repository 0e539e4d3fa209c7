"""Keeps one site signed in: signs in before its first request, and again when the session expires."""

import asyncio
import shlex
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy.http.cookies import CookieJar

from crawler.fetcher import Fetcher
from crawler.login.form_sign_in import FormSignIn, SignInFailed
from crawler.login.secret import authorization_of, secret_of
from crawler.login.session_probe import SessionProbe
from crawler.login.signed_out import (
    Sign,
    SignInPage,
    is_sign_in_page,
    is_start,
    leads_to_sign_in,
    offers_sign_in,
    sign_of,
)
from crawler.middlewares.cookies import from_browser
from crawler.request_errors import HostClosed
from engine.crawl.lifecycle import has_content
from engine.extract.pool import ExtractionPool
from engine.model import Excluded, Failed, Fetched, Page, Postponed, Reason, Role, Unchanged, Visit
from engine.operate import saved_sessions
from engine.urls import host_of

Attempt = Callable[[], Awaitable[Visit]]


class LoginSession:
    def __init__(self, fetcher: Fetcher, pool: ExtractionPool, home: Path) -> None:
        self._fetcher, self._options, self._pool, self._home = fetcher, fetcher.site.options, pool, home
        self.probe = SessionProbe(fetcher, pool)
        self.authorization: str | None = None
        self.storage: list[Any] = []  # what the site's scripts had stored in the browser of `orbweave login`
        self.script_signs: dict[int, Sign] = {}  # by page key: evidence of an expired session that its scripts met
        self._form: SignInPage | None = None
        self._sign_ins = 0
        self._start_read_after = 0  # the sign-in after which the start page was last read
        self._signed_in = False
        self._has_worked = False  # whether a page has loaded since the last sign-in
        self._renewal_did_not_help = False
        self._failure: Postponed | None = None
        self._signing, self._reading, self._checking = asyncio.Lock(), asyncio.Lock(), asyncio.Lock()

    async def ready(self) -> None:
        """Wait until the site is signed in. After one failure, nothing is tried again in this run."""
        async with self._signing:
            if not self._signed_in and not self._failure:
                try:
                    await self._sign_in()
                except SignInFailed as failure:
                    self._failure = Postponed(Reason.LOGIN_FAILED, str(failure))
                except HostClosed as closed:
                    self._failure = Postponed(Reason.LOGIN_FAILED, f"can't sign in: {closed.postponement.detail}")
                self._signed_in, self._has_worked, self._sign_ins = True, False, self._sign_ins + 1
        if self._failure:
            raise HostClosed(self._failure)

    def leads_to_sign_in(self, url: str) -> bool:
        return leads_to_sign_in(url, self._form)

    async def attend(self, page: Page, attempt: Attempt) -> Visit:
        """Call `attempt` to visit a page. If the session has expired, sign in and call it again."""
        hosts = [*self._fetcher.rules.scope.folders, host_of(self._options.login_url or self._options.url)]
        if page.host not in hosts:
            return await attempt()
        while True:
            await self.ready()
            if self._is_the_form(page):
                return Visit(page, Excluded(Reason.SIGN_OUT), time.time())  # asking for it may begin a new session
            if has_content(page) and not self.authorization:
                await self._read_start()
            sign_ins = self._sign_ins
            visit, sign = await self._try(attempt)
            if not sign:
                return visit
            async with self._checking:
                if sign_ins == self._sign_ins and not self._failure:
                    return await self._check_session(visit, sign, attempt)

    async def _read_start(self) -> None:
        async with self._reading:
            if self._start_read_after != self._sign_ins:
                self._start_read_after = self._sign_ins
                await self.probe.read_start(self._form)

    async def _try(self, attempt: Attempt) -> tuple[Visit, Sign]:
        """Make one visit, and say how strongly its response suggests that we are signed out."""
        visit = await attempt()
        page, sign = visit.page, sign_of(visit, self._form)
        if sign is Sign.LIKELY and self.authorization and isinstance(visit.outcome, Fetched):
            sign = Sign.POSSIBLE  # a site with basic or bearer auth would answer 401, and show no form
        sign = max(sign, self.script_signs.pop(page.key, Sign.NONE))
        document = visit.outcome.document if isinstance(visit.outcome, Fetched) else None
        if document and self.probe.hides_sign_in_link and offers_sign_in(document, self._form):
            sign = max(sign, Sign.POSSIBLE)  # it may be the version of the page for signed-out visitors
        if not sign and isinstance(visit.outcome, Fetched | Unchanged):
            self._has_worked = True
            if page.role is Role.PAGE:
                self.probe.add_page(visit.url or page.url, document, self._form)
        return visit, sign

    async def _check_session(self, visit: Visit, sign: Sign, attempt: Attempt) -> Visit:
        """Find out whether a suspicious response means an expired session, or only a page that is closed to us."""
        page, by_form, renewed = visit.page, self._options.auth == "form", False
        # The sign-in page may ask for a password even while we are signed in.
        is_login_page = not page.root and not page.searchable and self.leads_to_sign_in(page.url)
        while sign:
            is_strong = sign > Sign.POSSIBLE and not is_login_page
            good = await self.probe.signed_in(visit.at, self._form, thorough=is_strong)
            just_signed_in = by_form and (renewed or not self._has_worked or self._renewal_did_not_help)
            if good or (good is None and (just_signed_in or not is_strong)):
                self._renewal_did_not_help |= renewed
                break
            if not by_form or not self._has_worked:
                raise self._give_up(visit)
            self._signed_in, renewed = False, True
            await self.ready()
            visit, sign = await self._try(attempt)
        if sign is Sign.SURE and is_start(page):
            raise self._give_up(visit)
        if sign > Sign.POSSIBLE and is_login_page:
            return replace(visit, outcome=Excluded(Reason.SIGN_OUT))
        if sign is Sign.SURE:
            return replace(visit, outcome=Failed(Reason.LOGIN_FAILED, "it asks for a sign-in that other pages don't"))
        self._has_worked |= isinstance(visit.outcome, Fetched)
        return visit

    def _is_the_form(self, page: Page) -> bool:
        form = self._form
        if not form or page.root or form.is_at(self._options.url):
            return False
        return form.is_at(page.url) and (leads_to_sign_in(form.url, None) or is_sign_in_page(form.document, None))

    async def _sign_in(self) -> None:
        fetcher, options = self._fetcher, self._options
        if options.auth == "browser":
            state = saved_sessions.load(self._home, fetcher.site)
            if state is None:
                raise SignInFailed(f"no session is saved for it. {self._login_advice}")
            jar = fetcher.cookies[host_of(options.url)] = CookieJar()
            for cookie in state["cookies"]:
                jar.set_cookie(from_browser(cookie))
            self.storage = state["origins"]
        elif options.auth == "form":
            signing_in = FormSignIn(fetcher, self._pool)
            self._form = await signing_in.carry_out(secret_of(options))
            fetcher.cookies = signing_in.jars
            fetcher.crawler.stats.inc_value("login/sign_ins")
        else:
            self.authorization = authorization_of(options)

    def _give_up(self, visit: Visit) -> HostClosed:
        """Give up signing in for this run. Returns the error to raise."""
        options, url = self._options, visit.page.url
        answer = f"HTTP {visit.status} at {url}" if (visit.status or 0) >= 400 else f"{url} asks for a sign-in"
        check = f"Check auth_user, and the password in {options.auth_secret_env}"
        detail = {
            "browser": f"its saved session has lapsed ({answer}). {self._login_advice}",
            "bearer": f"its token was refused ({answer}). Check {options.auth_secret_env}",
        }.get(options.auth or "", f"the sign-in as {options.auth_user} was refused ({answer}). {check}")
        self._failure = Postponed(Reason.LOGIN_FAILED, detail)
        return HostClosed(self._failure)

    @property
    def _login_advice(self) -> str:
        return f"Run `orbweave login {shlex.quote(self._fetcher.site.name)}`"
