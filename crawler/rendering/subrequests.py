"""Makes the requests of a rendered page's scripts. Each redirect meets robots.txt and the address guard again."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from crawler.login.signed_out import Sign
from crawler.middlewares.cookies import Jars, for_browser, from_header
from crawler.request_errors import HostClosed, Refused
from crawler.response_headers import REDIRECTS, location
from crawler.run_limits import RunLimits
from crawler.site_client import SiteClient
from engine.crawl.credentials import may_share_credentials
from engine.model import Excluded, Failed, Reason
from engine.urls import host_of, origin_of

if TYPE_CHECKING:
    from playwright.async_api import Request

MAX_REDIRECTS = 10
DATA = ("xhr", "fetch")  # Playwright's resource types
# The crawler sets these itself.
_NOT_SENT = ("host", "cookie", "user-agent", "accept-encoding", "content-length", "connection", "proxy-", "sec-", ":")


class Subrequests:
    def __init__(self, client: SiteClient, shell: Response, limits: RunLimits) -> None:
        self._fetcher, self._session, self._limits = client.fetcher, client.session, limits
        self._url, self._host = shell.url, host_of(shell.url)
        self._jars: Jars = shell.meta["jars"]  # the cookies with which the page itself was fetched
        self.closed: HostClosed | None = None
        self.sign = Sign.NONE  # whether the answers to the page's scripts show that the login has lapsed
        self._other_hosts_jars: Jars = {}

    def storage_state(self) -> dict[str, Any]:
        """The cookies and storage that scripts may read. Requests get their cookies from the crawler's jar."""
        session, jar = self._session, self._jars.get(self._host, ())
        origins = session.storage if session else []
        return {
            "cookies": list(filter(None, (for_browser(cookie, self._url) for cookie in jar))),
            "origins": [origin for origin in origins if origin["origin"] == origin_of(self._url)],
        }

    async def fetch(self, request: Request, url: str) -> Response:
        """The response at the end of any redirects. Raises Refused."""
        given = await request.all_headers()
        self._adopt_cookies(url, given.get("cookie", ""))
        headers = {name: value for name, value in given.items() if not name.startswith(_NOT_SENT)}
        method, body = request.method, request.post_data_buffer or b""
        for _ in range(MAX_REDIRECTS):
            response = await self._send(url, headers, method, body)
            target = location(response) if response.status in REDIRECTS else None
            self._tell_session(request, response, target, headers)
            if not target:
                return response
            if not may_share_credentials(url, target):
                # What a script adds may be a credential, whatever it is called.
                headers, method = {"accept": headers.get("accept", "*/*")}, "GET"
            if method == "GET" or response.status not in (307, 308):
                method, body = "GET", b""
            url = target
        raise Refused(Excluded(Reason.BAD_REDIRECT, "it keeps redirecting"))

    async def _send(self, url: str, headers: dict[str, str], method: str, body: bytes) -> Response:
        try:
            if method == "GET":
                response = await self._fetcher.get(url, headers, **self._meta(url))
            else:
                response = await self._fetcher.request(url, headers, method, body, **self._meta(url))
        except HostClosed as closed:
            if host_of(url) == self._host:
                self.closed = closed
            raise Refused(closed.postponement) from None
        self._limits.bytes += len(response.body)
        return response

    def _meta(self, url: str) -> dict[str, Any]:
        """The meta of a script's request.

        A request to another host carries no login, and may reach a private address only if both hosts are named.
        """
        if host_of(url) == self._host:
            return {"scripted": True, "jars": self._jars}
        names = self._fetcher.rules.scope.names
        named = names(self._host) and names(host_of(url))
        return {"scripted": True, "anonymous": True, "jars": self._other_hosts_jars, "named_host": named}

    def _tell_session(self, request: Request, response: Response, target: str | None, headers: dict[str, str]) -> None:
        """Note whether the response to a script's data request shows that the login has expired."""
        session = self._session
        if not session or request.resource_type not in DATA or host_of(response.url) != self._host:
            return
        if response.status == 401 or (target and session.leads_to_sign_in(target)):
            self.sign = Sign.LIKELY
            if target:
                raise Refused(Failed(Reason.LOGIN_FAILED, "it leads to the sign-in page"))
        elif response.status == 403:
            self.sign = max(self.sign, Sign.POSSIBLE)
        elif response.status == 200 and request.method == "GET":
            session.probe.add_data(response.url, headers)

    def _adopt_cookies(self, url: str, header: str) -> None:
        """Add the cookies that scripts have set to those that the server has set."""
        if header and host_of(url) == self._host:
            jar = self._jars.setdefault(self._host, CookieJar())
            known = {cookie.name for cookie in jar}
            for cookie in from_header(header, url):
                if cookie.name not in known:
                    jar.set_cookie(cookie)
