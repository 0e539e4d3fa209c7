"""One sign-in through a form. The password is sent once, and to one origin."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from crawler.fetcher import Fetcher
from crawler.login.form import Form, asks_for_code, asks_for_new_password, find_form
from crawler.login.signed_out import SignInPage, is_sign_in_page, leads_to_sign_in
from crawler.request_errors import Refused
from crawler.response_headers import REDIRECTS, kept_headers, location
from engine.crawl.credentials import may_share_credentials
from engine.crawl.sign_in import is_titled_sign_in
from engine.document import Document, Resource
from engine.extract.pool import ExtractionPool
from engine.model import Reason
from engine.urls import host_of, origin_of

MAX_REDIRECTS = 10
_REFUSAL = re.compile(r"wrong|invalid|incorrect|failed|denied|bad |错误|失败|錯誤|失敗", re.IGNORECASE)
_EXPIRY = re.compile(r"expired|(must|need to|have to|required to) (change|reset|update)|过期|過期", re.IGNORECASE)
_LONGEST_DEMAND = 1000  # a longer page is content, and not a request for a code or a new password
_USE_A_BROWSER = "set auth=browser and run orbweave login"


class SignInFailed(Exception):
    """Signing in failed. The message is a clause that gives the cause, and it never holds a secret."""


class FormSignIn:
    def __init__(self, fetcher: Fetcher, pool: ExtractionPool) -> None:
        self._fetcher, self._options, self._pool = fetcher, fetcher.site.options, pool
        self._login_url = self._options.login_url or self._options.url
        # New jars, so that a late answer to the old session can't replace the cookie that the CSRF token goes with.
        self.jars: dict[str, CookieJar] = {}

    async def carry_out(self, password: str) -> SignInPage:
        try:
            page, form = await self._find_form()
            if form.password_field is None:
                await self._give_password(*await self._give_name(form), password)
            else:
                await self._give_password(page, form, password)
        except Refused as refusal:
            private = refusal.outcome.reason is Reason.PRIVATE_ADDRESS
            advice = ". If the form's page is on another host, name it in login_url" if private else ""
            raise SignInFailed(f"signing in at {self._login_url} failed: {refusal.outcome.detail}{advice}") from None
        # A sign-in host beside the site's own sets cookies for both. The jar sends those whose domain fits.
        own = self.jars.setdefault(host_of(self._options.url), CookieJar())
        for cookie in list(self.jars.get(host_of(self._login_url), ())):
            own.set_cookie(cookie)
        return page

    async def _find_form(self) -> tuple[SignInPage, Form]:
        url: str | None = self._login_url
        for _ in range(2):  # the page itself, and where its "Sign in" link or its refresh leads
            response = await self._follow(await self._get(url or ""))
            resource, document = await self._read(response)
            named = url == self._options.login_url or leads_to_sign_in(response.url, None)
            if form := find_form(resource, for_signing_in=named or is_titled_sign_in(document)):
                return SignInPage(response.url, document), form
            links = (link.url for link in document.links if leads_to_sign_in(link.url, None))
            if not (url := document.refresh or next(links, None)):
                break
        status = "" if response.status == 200 else f" (HTTP {response.status})"
        raise SignInFailed(
            f"there is no sign-in form at {self._login_url}{status}. Name the form's page in login_url, "
            f"or if scripts draw it, {_USE_A_BROWSER}"
        )

    async def _give_name(self, form: Form) -> tuple[SignInPage, Form]:
        """Submit the user name, on a site that asks for the password on a second page."""
        response = await self._follow(await self._submit(form, ""))
        resource, document = await self._read(response)
        second = find_form(resource, for_signing_in=True)
        if not second or second.password_field is None:
            raise SignInFailed(
                f"the form at {_without_query(form.url)} took the name {self._options.auth_user}, and then asked "
                f"for no password. Check auth_user, or {_USE_A_BROWSER}"
            )
        return SignInPage(response.url, document), second

    async def _give_password(self, page: SignInPage, form: Form, password: str) -> None:
        user, before = self._options.auth_user, self._cookies()
        response = await self._submit(form, password)
        last = await self._follow(response)
        resource, document = await self._read(last)
        if len(document.text) < _LONGEST_DEMAND and not find_form(resource, for_signing_in=False):
            if asks_for_code(resource):
                raise SignInFailed(f"the sign-in as {user} needs a second factor, so {_USE_A_BROWSER}")
            if asks_for_new_password(resource) and _EXPIRY.search(f"{document.title} {document.text}"):
                raise SignInFailed(f"the password of {user} has to be changed, at {_without_query(last.url)}")
        at_form = page.is_at(last.url) or replace(page, url=form.action or form.url).is_at(last.url)
        again = find_form(resource, for_signing_in=True) if at_form else None
        shown_again = is_sign_in_page(document, page) or (again and again.password_field == form.password_field)
        says_no = last is response and self._cookies() == before and _REFUSAL.search(document.text[:500])
        if response.status >= 400 or shown_again or says_no:
            raise SignInFailed(
                f"the sign-in as {user} was refused at {_without_query(form.url)}. "
                f"Check auth_user, and the password in {self._options.auth_secret_env}"
            )

    async def _submit(self, form: Form, password: str) -> Response:
        if not form.action:
            raise SignInFailed(
                f"the form at {_without_query(form.url)} is not sent by a plain POST, so {_USE_A_BROWSER}"
            )
        headers = form.headers() | self._token_from_cookie(form.action)
        body = form.body(self._options.auth_user or "", password)
        response = await self._post(form.action, headers, body)
        if response.status in (307, 308) and (target := location(response)):
            response = await self._post(target, headers, body)
        if response.status >= 500 or response.status in (404, 405, 429):
            raise SignInFailed(f"the sign-in form at {_without_query(form.url)} answers HTTP {response.status}")
        return response

    async def _post(self, url: str, headers: dict[str, str], body: bytes) -> Response:
        if not may_share_credentials(self._login_url, url):
            raise SignInFailed(
                f"the sign-in form would send the password to {origin_of(url)}, and it may only go to "
                f"{origin_of(self._login_url)}. If the form's page is there, name it in login_url; if not, "
                f"{_USE_A_BROWSER}"
            )
        return await self._fetcher.request(url, headers, "POST", body, **self._meta(url))

    async def _get(self, url: str) -> Response:
        return await self._fetcher.get(url, **self._meta(url))

    async def _follow(self, response: Response) -> Response:
        for _ in range(MAX_REDIRECTS):
            if response.status not in REDIRECTS or not (target := location(response)):
                break
            response = await self._get(target)
        return response

    async def _read(self, response: Response) -> tuple[Resource, Document]:
        resource = Resource(response.url, response.body, kept_headers(response))
        return resource, await self._pool.extract(resource)

    def _meta(self, url: str) -> dict[str, Any]:
        """The meta of a sign-in request. It ignores robots.txt, which often forbids the sign-in page."""
        named = host_of(url) == host_of(self._login_url) or self._fetcher.rules.scope.names(host_of(url))
        return {"signing_in": True, "jars": self.jars, "named_host": named, "dont_obey_robotstxt": True}

    def _cookies(self) -> set[tuple[str, str | None]]:
        return {(cookie.name, cookie.value) for jar in self.jars.values() for cookie in jar}

    def _token_from_cookie(self, url: str) -> dict[str, str]:
        token = next((cookie.value for cookie in self.jars.get(host_of(url), ()) if cookie.name == "XSRF-TOKEN"), None)
        return {"X-XSRF-TOKEN": unquote(token)} if token else {}


def _without_query(url: str) -> str:
    """The URL without its query, which may hold a ticket that must not be stored in a message."""
    return url.partition("?")[0]
