"""Decides which URLs belong to a site, by its start folder and its options `hosts`, `include` and `exclude`."""

import re
from dataclasses import replace
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from engine.document import Resource
from engine.model import Role, Site
from engine.options import start_folder
from engine.urls import host_of, url_key


class Scope:
    def __init__(self, site: Site) -> None:
        options = self._options = site.options
        self.folders = _folders(options.url, site.landing_url)
        self._starts = {url_key(url) for url in (options.url, site.landing_url) if url}
        self._named = {host_of(options.url)}
        if site.landing_url and same_server(options.url, site.landing_url):
            self._named.add(host_of(site.landing_url))

    def refusal(self, url: str, role: Role = Role.PAGE) -> str | None:
        """The rule that leaves a URL out, or None where it is in scope."""
        if url_key(url) in self._starts:
            return None
        host = host_of(url)
        whole_host = self._listed(host) or "*" in self._options.hosts
        if not whole_host and host not in self.folders:
            return f"the host {host} is not one of the site's hosts"
        for pattern in self._options.exclude:
            if matches(pattern, url):
                return f"it matches exclude={pattern}"
        if role is not Role.PAGE:
            return None  # images and feeds often live outside the folder of the pages that use them
        if self._options.include:
            included = any(matches(pattern, url) for pattern in self._options.include)
            return None if included else f"it matches nothing in include={','.join(self._options.include)}"
        return None if whole_host or self.covers(url) else f"it is outside the folder {self.folders[host][0]}"

    def covers(self, url: str) -> bool:
        """Whether a URL is in the start page's folder, whatever the site's other options say."""
        path = unquote(urlsplit(url).path)
        return any(path.startswith(folder) or f"{path}/" == folder for folder in self.folders.get(host_of(url), ()))

    def names(self, host: str) -> bool:
        """Whether the operator named this host, which lets it have a private address."""
        return host in self._named or self._listed(host)

    def with_options(self, resource: Resource) -> Resource:
        """A response with the site's options for extraction. `ignore` holds only on the hosts that were named."""
        options = self._options
        ignore = options.ignore if options.ignore and self.names(host_of(resource.url)) else ()
        return replace(resource, keep=options.keep, drop=options.drop, ignore=ignore)

    def is_open_web(self, host: str) -> bool:
        """Whether only `hosts=*` could let this host in."""
        return host not in self.folders and not self._listed(host)

    def _listed(self, host: str) -> bool:
        spellings = (host, re.sub(r":\d+$", "", host))
        return any(
            spelling == entry or (entry.startswith("*.") and f".{spelling}".endswith(entry[1:]))
            for entry in self._options.hosts
            for spelling in spellings
        )


def _folders(start: str, landing: str | None) -> dict[str, list[str]]:
    """By host, the folders in scope: the start page's, and that of the page which it redirects to."""
    folder = unquote(start_folder(start))
    if landing is None:
        return {host_of(start): [folder]}
    landed = unquote(start_folder(landing))
    as_folder = unquote(urlsplit(start).path) + "/"
    if landed.startswith(as_folder):
        folder = as_folder  # /docs turned out to be /docs/
    folders = {host_of(start): [folder]}
    if landed.startswith(folder) and _bare_name(start) == _bare_name(landing):
        landed = folder  # a home page that leads to /en/ doesn't give up the rest of the site
    folders.setdefault(host_of(landing), []).append(landed)
    return folders


def _bare_name(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


def same_server(start: str, landing: str) -> bool:
    """Whether a redirect only adds or drops `www.`, or moves to https."""
    before, after = urlsplit(start), urlsplit(landing)
    secured = (before.scheme, after.scheme) == ("http", "https")
    return _bare_name(start) == _bare_name(landing) and (before.port == after.port or secured)


@lru_cache(maxsize=10_000)
def _compile(pattern: str) -> re.Pattern[str]:
    """Compile a URL pattern to a regular expression.

    It matches anywhere in a URL: `*` is any characters, `^` the start of the path and `$` the end of the URL.
    """
    text = unquote(pattern).removeprefix("^").removesuffix("$")
    first, *others = map(re.escape, re.split(r"\.?\*", text))
    start = r"^\w+://[^/]+" if pattern.startswith("^") and "://" not in text else "^.*?"
    parts = [start + first, *(f".*?{part}" for part in others)]
    # Atomic groups keep a pattern with many stars linear.
    return re.compile("".join(f"(?>{part})" for part in parts[:-1]) + parts[-1] + "$" * pattern.endswith("$"), re.S)


def matches(pattern: str, url: str) -> bool:
    """Whether a URL matches a pattern of the options `include`, `exclude` or `boost`."""
    return _compile(pattern).match(unquote(url)) is not None
