"""Cookies, kept for one run. Each site has a jar for each host and port, so none can reach another server."""

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from engine.urls import host_of


class CookiesMiddleware:
    """Scrapy's own shares cookies between ports, and downloads the public suffix list."""

    def process_request(self, request: Request) -> None:
        if jar := request.meta["fetcher"].cookies.get(host_of(request.url)):
            jar.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            jars: dict[str, CookieJar] = request.meta["fetcher"].cookies
            jars.setdefault(host_of(request.url), CookieJar()).extract_cookies(response, request)
        return response
