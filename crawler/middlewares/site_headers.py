"""Adds the site option `headers` to requests for the site's own origin, and to no others."""

import os
from string import Template

from scrapy import Request
from scrapy.http import Response

from crawler.request_errors import Refused
from engine.crawl.credentials import may_share_credentials
from engine.model import Postponed, Reason
from engine.site_headers import variables

_SHORTEST_MASKED = 8  # a shorter value, such as "true", would be blotted out of ordinary text


class SiteHeadersMiddleware:
    """Adds the headers. It runs after the cookies middleware, so that a `Cookie` header adds to the site's cookies."""

    def process_request(self, request: Request) -> None:
        options = request.meta["fetcher"].site.options
        if not options.headers or not may_share_credentials(options.url, request.url):
            return
        secrets = {name: _secret(name) for name in variables(options.headers)}
        for line in options.headers:
            name, _, value = Template(line).safe_substitute(secrets).partition(": ")
            cookies = request.headers.getlist(name) if name.lower() == "cookie" else []
            request.headers[name] = b"; ".join([*cookies, value.encode()])

    def process_response(self, request: Request, response: Response) -> Response:
        """Mask secret header values in the response, so that they are not stored if the server echoes them."""
        for name in variables(request.meta["fetcher"].site.options.headers):
            if len(secret := _value(name).encode(errors="replace")) >= _SHORTEST_MASKED:
                response = _masked(response, secret)
        return response


def _value(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _secret(variable: str) -> str:
    if (value := _value(variable)) and value.isascii() and value.isprintable():
        return value
    fault = "should be one line of ASCII" if value else "is not set where the crawl runs"
    raise Refused(Postponed(Reason.LOGIN_FAILED, f"the variable {variable}, which its headers name, {fault}"))


def _masked(response: Response, secret: bytes) -> Response:
    mask = b"*" * len(secret)
    headers = {
        name: values if name == b"Set-Cookie" else [value.replace(secret, mask) for value in values]
        for name, values in response.headers.items()
    }
    return response.replace(body=response.body.replace(secret, mask), headers=headers)
