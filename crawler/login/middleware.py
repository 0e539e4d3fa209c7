"""Gives a site's credentials to requests for its own origin, and to no others."""

from urllib.parse import urlsplit

from scrapy import Request
from scrapy.http import Response

from crawler.request_errors import Refused
from crawler.response_headers import location
from engine.crawl.credentials import may_share_credentials
from engine.crawl.sign_out import signs_out
from engine.model import Excluded, Reason
from engine.urls import host_of, url_key

_SHORTEST_MASKED = 16  # a shorter token may be an ordinary word, so it is masked only after `Basic` or `Bearer`


class LoginMiddleware:
    """Applies a site's login to its requests, and refuses those that would sign out. It reads these keys of meta:

    signing_in  the request is part of a sign-in, so it doesn't wait for one
    anonymous   send no credentials
    """

    async def process_request(self, request: Request) -> None:
        fetcher, session, url = request.meta["fetcher"], request.meta["session"], request.url
        if not session or request.meta.get("signing_in"):
            return
        start = fetcher.site.options.url
        # Redirects and scripts ask for URLs that were never links. An app's own code may be named logout.js.
        if signs_out(url) and not urlsplit(url).path.endswith((".js", ".css")) and url_key(url) != url_key(start):
            raise Refused(Excluded(Reason.SIGN_OUT))
        await session.ready()
        if session.authorization and may_share_credentials(start, url) and not request.meta.get("anonymous"):
            request.headers.setdefault("Authorization", session.authorization)

    def process_response(self, request: Request, response: Response) -> Response:
        session = request.meta["session"]
        if not session or request.meta.get("signing_in"):
            return response
        if request.meta.get("dont_obey_robotstxt") and response.status in (302, 303, 307):
            target = location(response) or request.url
            if session.leads_to_sign_in(target) or host_of(target) != host_of(request.url):
                return response.replace(status=401)  # robots.txt needs a login, so this response is the sign-in page
        # A page that echoes its request would put the credentials into the store.
        header = (session.authorization or "").encode()
        token = header.partition(b" ")[2]
        secret = token if len(token) >= _SHORTEST_MASKED else header
        if secret and secret in response.body:
            return response.replace(body=response.body.replace(secret, b"*" * len(secret)))
        return response
