"""Decides which URLs may be sent a site's credentials."""

from engine.urls import host_of


def may_share_credentials(own: str, url: str) -> bool:
    """Whether a URL has the origin that credentials were given for, or is the same host upgraded to https."""
    return host_of(url) == host_of(own) and (url.startswith("https:") or own.startswith("http:"))
