"""URLs: how a link resolves, and when two URLs are one page."""

import re
from functools import lru_cache
from urllib.parse import urljoin, urlsplit, urlunsplit

from w3lib.url import canonicalize_url, safe_url_string
from xxhash import xxh3_64_intdigest

from engine.errors import BadInput

DEFAULT_PORTS = {"http": 80, "https": 443}

_HOST = re.compile(r"[a-z0-9_]([a-z0-9_.-]*)|[0-9a-f:.]+")
_NOISE_PARAMETER = re.compile(
    r"(utm_\w+|gclid|fbclid|msclkid|mc_[ce]id|_ga|_gl|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken)=.*"
    r"|(sid|sessid|session_?id)=(?=.*[a-z])(?=.*\d)[a-z\d]{16,}",
    re.IGNORECASE,
)
# The column headings of a server's directory listing link to it in eight other orders.
_FOLDER_ORDER = re.compile(r"C=[NMSD][;&]O=[AD]")
_PATH_SESSION = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_ENCODED_DOTS = re.compile(r"(?<=/)(?:%2e|\.){1,2}(?=/|$)", re.IGNORECASE)
# Most URLs need no tidying, and w3lib's takes fifty times as long as finding that out.
PLAIN_SEGMENT = r"[\w~-][\w.~-]*+"
_PLAIN_PATH = rf"(?:/{PLAIN_SEGMENT})*+/?"
_PLAIN = re.compile(
    rf"https?://(?:[a-z0-9-]{{1,63}}\.)*[a-z0-9-]{{1,63}}(?::[1-9]\d{{3,4}})?(?=/){_PLAIN_PATH}", re.ASCII
)
_LOCAL_PATH = re.compile(r"(\.\.?|~\w*)([/\\]|$)|/(?!/)|[A-Za-z]:(\\|/(?!/))")
_EDGE_CONTROLS = "".join(map(chr, range(0x21)))


def resolve(base: str, href: str, encoding: str = "utf-8", *, verbatim: bool = False) -> str | None:
    """The URL that a browser would fetch for a link, or None where it is malformed or not http(s).

    The query is encoded as its page is. Fragments go, except hash routes such as `#/guide`.
    Tracking and session parameters and the order of a directory listing go too, unless it is `verbatim`.
    """
    href = "#".join(href.split("#")[:2])  # a route may have a fragment of its own
    path, mark, query = href.strip(_EDGE_CONTROLS).partition("?")
    try:
        return _tidy(urljoin(base, path.replace("\\", "/") + mark + query), encoding, verbatim)
    except ValueError:
        return None


def is_plain(url: str) -> bool:
    """Whether a URL has no query, and nothing that resolving would change."""
    return _PLAIN.fullmatch(url) is not None


def _tidy(url: str, encoding: str, verbatim: bool) -> str | None:
    if url[:6].lower().partition(":")[0] not in DEFAULT_PORTS:
        return None
    parts = urlsplit(url if _PLAIN.fullmatch(url) else safe_url_string(url, encoding))
    host = parts.hostname or ""
    if not _HOST.fullmatch(host):
        return None
    netloc = f"[{host}]" if ":" in host else host
    if parts.port not in (None, DEFAULT_PORTS[parts.scheme]):
        netloc += f":{parts.port}"
    path = _without_dot_segments(parts.path if verbatim else _PATH_SESSION.sub("", parts.path)) or "/"
    query = "&".join(pair for pair in parts.query.split("&") if verbatim or not _NOISE_PARAMETER.fullmatch(pair))
    if path.endswith("/") and not verbatim and _FOLDER_ORDER.fullmatch(query):
        query = ""
    route = parts.fragment if parts.fragment.startswith(("/", "!")) and parts.fragment.strip("/!") else ""
    return urlunsplit((parts.scheme, netloc, path, query, route))


def _without_dot_segments(path: str) -> str:
    if not _ENCODED_DOTS.search(path):
        return path
    segments = _ENCODED_DOTS.sub(lambda dots: dots[0].lower().replace("%2e", "."), path).split("/")[1:]
    kept: list[str] = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/" + "/".join([*kept, ""] if segments[-1] in (".", "..") else kept)


def parse_url(typed: str) -> str:
    """The URL that a person means. With no scheme it is https, or http for a port or an address."""
    text = typed.strip()
    if _LOCAL_PATH.match(text):
        raise not_a_website(typed)
    if "://" not in text:
        host = re.split(r"[/?#]", text)[0]
        local = re.fullmatch(r"localhost|[\d.]+|\[.*\]|.*:(?!443$)\d+", host)
        text = f"{'http' if local else 'https'}://{text}"
    if text.partition(":")[0].lower() not in DEFAULT_PORTS:
        raise BadInput(f"Can't crawl {typed[:200]!r}: only http and https URLs are supported.")
    if "@" in re.split(r"[/?#]", text.partition("://")[2])[0]:
        raise BadInput("A URL can't hold a user name or password. Use the options auth, auth_user and auth_secret_env.")
    if not (url := resolve("", text)):
        raise BadInput(f"{typed[:200]!r} is not a valid URL. Write it like https://docs.example.org/.")
    return url


def not_a_website(path: str) -> BadInput:
    return BadInput(f"{path[:200]!r} is a folder or a file, and not a URL. For a built site, add --base and its URL.")


def is_bare(typed: str) -> bool:
    """Whether a valid URL is typed with no scheme and no port, so that https is only a guess."""
    text = typed.strip()
    return ":" not in re.split(r"[/?#]", text)[0] and parse_url(text).startswith("https:")


def fingerprint(data: str | bytes) -> int:
    """A 63-bit hash, which fits a signed column of any database."""
    return xxh3_64_intdigest(data.encode("utf-8", "replace") if isinstance(data, str) else data) >> 1


@lru_cache(maxsize=20_000)
def url_key(url: str) -> int:
    """The identity of a resolved URL, whatever its scheme, doubled slashes, escapes or the order of its query."""
    if _PLAIN.fullmatch(url):
        return fingerprint(without_scheme(url))
    path, mark, query = without_scheme(canonicalize_url(url, keep_fragments=True)).partition("?")
    return fingerprint(re.sub("//+", "/", path) + mark + query)


def without_scheme(url: str) -> str:
    """A URL without its scheme, since a page is the same over http and https."""
    return url.partition("://")[2]


def host_of(url: str) -> str:
    """The host of a resolved URL, with its port unless that is the default. Politeness and leases go by it."""
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    """Scheme, host and port of a resolved URL. Robots rules and credentials go by it."""
    return "/".join(url.split("/", 3)[:3])
