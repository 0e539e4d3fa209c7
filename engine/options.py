"""The options of a site and of one run, and their validation."""

import os
import re
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)

from engine import site_headers
from engine.errors import BadInput, invalid
from engine.urls import is_bare, parse_url, without_scheme

PUBLIC = "public"
HOUR = 3600.0
DAY = 24 * HOUR
MAX_DEPTH = 1_000_000

_UNIT_NAMES = {
    7 * DAY: ("w", "week", "weeks", "周"),
    DAY: ("d", "day", "days", "天"),
    HOUR: ("h", "hour", "hours", "小时"),
    60.0: ("m", "min", "minute", "minutes", "分钟"),
    1.0: ("s", "", "sec", "second", "seconds", "秒"),
}
_UNITS = {name: seconds for seconds, names in _UNIT_NAMES.items() for name in names}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_DIRECTION_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")


def half_width(value: Any) -> Any:
    """Turns the full-width digits and signs of Chinese and Japanese keyboards into ASCII."""
    return value.translate(_FULL_WIDTH) if isinstance(value, str) else value


def plain_spaces(text: str) -> str:
    """Replaces no-break spaces, which spreadsheets and web pages bring, so that a name can be typed as it looks."""
    return text.replace("\u00a0", " ").replace("\u202f", " ")


def group_name(typed: str) -> str:
    """A group's name as it is stored and compared. Letter case doesn't tell two groups apart."""
    return plain_spaces(typed).strip().lower()


def is_label(text: str) -> bool:
    """Whether text can be a name: one line with no control characters. Any space or emoji may be in it."""
    one_line = not any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in text)
    return one_line and 0 < len(text) <= 200 and not _DIRECTION_OVERRIDES.search(text)


def _split(value: Any) -> Any:
    return tuple(filter(None, map(str.strip, value.split(",")))) if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([^\d\s]*)\s*", half_width(value).lower())
    if not match or match[2] not in _UNITS:
        raise ValueError("it should be a number of seconds, or a time like 30m, 12h or 7d")
    return float(match[1]) * _UNITS[match[2]]


def format_span(seconds: float) -> str:
    """A length of time as an option takes it, such as 12h."""
    unit = next((unit for unit in (DAY, HOUR, 60.0) if seconds % unit == 0), 1.0)
    return f"{seconds / unit:.12g}{_UNIT_NAMES[unit][0]}"


def _url(value: str) -> str:
    try:
        return parse_url(value)
    except BadInput as error:
        raise ValueError(str(error)) from None


def _host(value: str) -> str:
    if value == "*":
        return value
    wildcard = "*." if value.startswith("*.") else ""
    return wildcard + urlsplit(_url(value.removeprefix(wildcard))).netloc


def _language(value: str) -> str:
    tag = value.lower().replace("_", "-")
    if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{2,4})*", tag):
        raise ValueError("it should be a language tag like en, ja or zh-Hans")
    if tag.startswith("zh-"):
        return "zh-Hans" if tag.split("-")[1] in ("hans", "cn", "sg") else "zh-Hant"
    return tag.partition("-")[0]


def _selector(value: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("<p>").css(value)
    except SelectolaxError:
        raise ValueError("it should be a CSS selector") from None
    return value


def _pattern(value: str) -> str:
    if "\\" in value:
        raise ValueError("a pattern is text with *, ^ and $, and not a regular expression")
    return value


def _boost(value: str) -> str:
    pattern, _, factor = value.rpartition("=")
    factor = half_width(factor).strip()
    if not (pattern.strip() and re.fullmatch(r"\d+\.?\d*|\.\d+", factor) and float(factor) <= 1000):
        raise ValueError("it should be a pattern and a factor from 0 to 1,000, like /blog/=0.5")
    return f"{_pattern(pattern.strip())}={factor}"


def _pairs(value: Any) -> Any:
    return tuple(f"{key}={item}" for key, item in value.items()) if isinstance(value, dict) else _split(value)


def _directives(value: Any) -> Any:
    return ("noindex", "nofollow") if _lower(value) == "both" else _split(_lower(value))


def _folder(value: str) -> str:
    if not value.isprintable():
        raise ValueError("it should be a path of printable characters")
    return os.path.abspath(os.path.expanduser(value))  # noqa: PTH100, PTH111 (a link to the latest build stays a link)


def _label(value: str) -> str:
    if not is_label(value):
        raise ValueError("it should be 1 to 200 printable characters")
    return plain_spaces(value)


Url = Annotated[str, AfterValidator(_url)]
Label = Annotated[str, AfterValidator(_label)]
Pattern = Annotated[Label, AfterValidator(_pattern)]
Selector = Annotated[str, AfterValidator(_selector)]
Seconds = Annotated[float, BeforeValidator(_seconds), Field(gt=0)]
Integer = Annotated[int, BeforeValidator(half_width)]
Number = Annotated[float, BeforeValidator(half_width)]
Boost = Annotated[Label, AfterValidator(_boost)]
Header = Annotated[str, Field(max_length=4000), AfterValidator(site_headers.checked_line)]
Listed = BeforeValidator(_split)
Lower = BeforeValidator(_lower)


class _Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Check values as people type them. An empty value stands for the default."""
        given = {
            name: value for name, value in values.items() if value not in (None, "") or name not in cls.model_fields
        }
        if misplaced := given.keys() & RunOptions.model_fields.keys() - cls.model_fields.keys():
            raise BadInput(f"{min(misplaced)} is an option of one run, and a site does not remember it.")
        try:
            return cls(**given)
        except ValidationError as error:
            # A URL may hold a password, and a secret may have been typed in place of its variable's name.
            secret = error.errors()[0]["loc"][:1] in (("url",), ("login_url",), ("auth_secret_env",), ("headers",))
            known = [*SiteOptions.model_fields, *RunOptions.model_fields]
            raise invalid(error, "option", known, show_value=not secret) from None


class SiteOptions(_Options):
    """A site's options, kept in the store.

    Only those that were given are saved, so a release can change the defaults.
    """

    url: Url = Field(description="the start page")
    name: Label | None = Field(None, description="the site's name (default: from its host, port and folder)")
    folder: Annotated[str, AfterValidator(_folder)] | None = Field(
        None, description="read the pages from this build folder, and not from the network"
    )
    depth: Integer | None = Field(
        None, ge=0, le=MAX_DEPTH, description="most links from the start page, by the shortest route (default: any)"
    )
    page_budget: Integer = Field(1_000_000, gt=0, description="the most pages to crawl, which ends an endless site")
    weight: Number = Field(1.0, ge=0, le=1000, description="multiplies the score of the site's pages")
    boost: Annotated[tuple[Boost, ...], BeforeValidator(_pairs)] = Field(
        (), description="multiplies the score of the pages that match a pattern, like /blog/=0.5"
    )
    include: Annotated[tuple[Pattern, ...], Listed] = Field((), description="crawl only URLs that match one of these")
    exclude: Annotated[tuple[Pattern, ...], Listed] = Field((), description="never crawl URLs that match one of these")
    hosts: Annotated[tuple[Annotated[str, AfterValidator(_host)], ...], Listed] = Field(
        (), description="more hosts to crawl; *.example.org for subdomains, * for the open web"
    )
    host_pages: Integer = Field(1000, gt=0, description="with hosts=*, the page budget of each host that was not named")
    traps: Annotated[Literal["cut", "follow"], Lower] = Field("cut", description="cut or follow endless URL spaces")
    delay: Number | None = Field(None, ge=0, le=3600, description="least seconds between requests to a host")
    concurrency: Integer | None = Field(None, gt=0, le=64, description="most requests in flight to a host")
    min_interval: Seconds = Field(HOUR, description="shortest time between refreshes of a page, like 30m")
    max_interval: Seconds = Field(60 * DAY, description="longest time between refreshes of a page, like 7d")
    languages: Annotated[tuple[Annotated[str, AfterValidator(_language)], ...], Listed] = Field(
        (), description="keep only pages in these languages, like en,zh-Hans"
    )
    category: Label | None = Field(None, description="a facet of the site's pages")
    region: Label | None = Field(None, description="prefer scrapyd nodes of this region")
    keep: Selector | None = Field(None, description="CSS selector of a page's main text")
    drop: Selector | None = Field(None, description="CSS selector of text to leave out")
    render: Annotated[Literal["auto", "always", "never"], Lower] = Field(
        "auto", description="when to use a browser: auto, always or never"
    )
    ignore: Annotated[tuple[Literal["noindex", "nofollow"], ...], BeforeValidator(_directives)] = Field(
        (), description="noindex, nofollow or both: don't obey these on the site's own hosts"
    )
    headers: Annotated[tuple[Header, ...], BeforeValidator(site_headers.split_lines)] = Field(
        (), description="request headers for the site's own origin, like 'X-Token: $NAME'"
    )
    auth: Annotated[Literal["basic", "bearer", "form", "browser"] | None, Lower] = Field(
        None, description="how to sign in: basic, bearer, form or browser"
    )
    auth_user: Label | None = Field(None, description="the user name to sign in with")
    auth_secret_env: str | None = Field(
        None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", description="the variable that holds the password or token"
    )
    login_url: Url | None = Field(None, description="the page with the sign-in form")
    groups: Annotated[tuple[Annotated[Label, Lower], ...], Listed] = Field(
        (), description="who may find its pages (default: public; with credentials, the site's name)"
    )
    spider: Label | None = Field(None, description="your own spider, whose items are the site's pages")

    _bare: bool = False

    @model_validator(mode="wrap")
    @classmethod
    def _note_bare_name(cls, values: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        options = validate(values)
        if isinstance(values, dict):
            options._bare = is_bare(values["url"])
        return options

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.min_interval > self.max_interval:
            raise ValueError("min_interval can't be longer than max_interval")
        if self.auth in ("basic", "bearer", "form") and not self.auth_secret_env:
            raise ValueError(f"auth={self.auth} needs auth_secret_env, the name of the variable that holds the secret")
        if self.auth in ("basic", "form") and not self.auth_user:
            raise ValueError(f"auth={self.auth} needs auth_user")
        if self.auth in ("basic", "bearer") and any(line.lower().startswith("authorization:") for line in self.headers):
            raise ValueError(f"auth={self.auth} sets the header Authorization, so headers can't set it too")
        if self.folder and not self.url.endswith("/"):
            raise ValueError("With folder, url is the address of that folder, and so ends with /")
        return self

    @property
    def has_credentials(self) -> bool:
        """Whether the crawler may see what the public can't: it signs in, or sends a secret in a header."""
        return bool(self.auth or site_headers.variables(self.headers))

    @property
    def boost_factors(self) -> dict[str, float]:
        return {pattern: float(factor) for pattern, _, factor in (pair.rpartition("=") for pair in self.boost)}

    @property
    def depth_limit(self) -> int:
        return MAX_DEPTH if self.depth is None else self.depth

    @property
    def fallback_url(self) -> str | None:
        """Where to start if https was only a guess, and fails. Credentials never go over http on a guess."""
        return f"http://{without_scheme(self.url)}" if self._bare and not self.has_credentials else None

    def keeps_language(self, language: str | None) -> bool:
        """Whether the site's options keep pages in this language. A page of unknown language is kept."""
        return not (self.languages and language) or not {language, language.partition("-")[0]}.isdisjoint(
            self.languages
        )

    def given(self) -> dict[str, Any]:
        """The options that were set, as JSON values."""
        values = self.model_dump(mode="json", exclude_unset=True)
        return values | {"url": without_scheme(self.url)} if self._bare else values

    def changed(self, values: Mapping[str, Any]) -> Self:
        """A copy with some options replaced. Giving the same start URL without a scheme keeps its present scheme."""
        options = self.parse({**self.given(), **values})
        if options._bare and without_scheme(options.url) == without_scheme(self.url):
            return self.parse({**options.given(), "url": self.given()["url"]})
        return options

    def default_name(self) -> str:
        parts = urlsplit(self.url)
        name = parts.netloc + unquote(start_folder(self.url)).rstrip("/")
        return "".join(filter(str.isprintable, name))[:190]


class RunOptions(_Options):
    """Options of one run, which are not remembered."""

    order: Annotated[Literal["breadth", "depth"], Lower] = Field("breadth", description="breadth or depth first")
    max_pages: int | None = Field(None, gt=0, description="stop after this many pages")
    max_time: Seconds | None = Field(None, description="stop after this many seconds")
    max_bytes: int | None = Field(None, gt=0, description="stop after downloading this many bytes")
    yes: bool = Field(False, description="don't ask before options that would remove most of the site")
    due: Annotated[tuple[Annotated[int, Field(ge=0, lt=2**63)], ...], Listed] = Field(
        (), description="refresh only the sites with these ids"
    )
    pages: Annotated[tuple[Annotated[int, Field(ge=1, lt=2**63)], ...], Listed] = Field(
        (), description="fetch only the pages with these ids"
    )
    recheck: int | None = Field(None, ge=1, lt=2**31, description="recheck all pages of the site with this id")


def start_folder(url: str) -> str:
    """The folder that a start URL stands in."""
    return urlsplit(url).path.rpartition("/")[0] + "/"
