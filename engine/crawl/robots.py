"""Parses robots.txt by RFC 9309, and forgives the slips that Google's parser forgives.

Each rule keeps its line, so that `why` can quote it.
"""

import math
import re
import string
from codecs import BOM_UTF8
from dataclasses import dataclass, field
from urllib.parse import quote

AGENT = "orbweave"
MAX_BYTES = 512 * 1024

_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
# A directive's name counts by its beginning, so `Disallowed` and `User-agents` are read too.
_DIRECTIVES = {
    "user-agent": (b"user-agent", b"useragent", b"user agent"),
    "allow": (b"allow",),
    "disallow": (b"disallow", b"dissallow", b"dissalow", b"disalow", b"diasllow", b"disallaw"),
    "sitemap": (b"sitemap", b"site-map"),
    "crawl-delay": (b"crawl-delay",),
}


@dataclass(frozen=True, slots=True)
class Rule:
    allows: bool
    pattern: str
    line: str

    def matches(self, path: str) -> bool:
        anchored = self.pattern.endswith("$")
        first, *others = self.pattern.removesuffix("$").replace("$", "%24").split("*")
        if not path.startswith(first):
            return False
        position = len(first)
        for part in others:
            found = path.find(part, position)
            if found < 0:
                return False
            position = found + len(part)
        return not anchored or (path.endswith(others[-1]) if others else position == len(path))


@dataclass(slots=True)
class Robots:
    """The robots.txt rules that apply to Orbweave on one origin. With no rules, everything is allowed."""

    rules: list[Rule] = field(default_factory=list)  # most specific first
    delay: float = 0.0
    sitemaps: list[str] = field(default_factory=list)

    def blocking_line(self, url: str) -> str | None:
        if not self.rules:
            return None
        path = _normal("/" + url.partition("#")[0].split("/", 3)[3], literal="")
        rule = next((rule for rule in self.rules if rule.matches(path)), None)
        return None if rule is None or rule.allows or path == "/robots.txt" else rule.line


def parse_robots(body: bytes) -> Robots:
    """Parse a robots.txt file.

    It is read as bytes, so a path in GBK or Latin-1 matches the URL that escapes those bytes.
    """
    groups: dict[str, Robots] = {}
    sitemaps: list[str] = []
    agents: set[str] = set()  # those of `*` and our own name that the current group is for
    after_agent_line = False
    for number, line in enumerate(body[:MAX_BYTES].removeprefix(BOM_UTF8).splitlines(), 1):
        name, value = _directive(line)
        if name == "user-agent":
            agent = "*" if value.startswith(b"*") else re.split(rb"[^a-z_-]", value.lower())[0].decode()
            agents = (agents if after_agent_line else set()) | ({agent} & {AGENT, "*"})
            after_agent_line = True
            for agent in agents:
                groups.setdefault(agent, Robots())
        elif name == "sitemap" and value:
            sitemaps.append(quote(value, safe=string.punctuation))
        elif name in ("allow", "disallow", "crawl-delay"):
            after_agent_line = False
            for agent in agents:
                _add(groups[agent], name, value, f"line {number}: {line.strip().decode(errors='replace')[:200]}")
    robots = groups.get(AGENT) or groups.get("*") or Robots()
    robots.rules.sort(key=lambda rule: (-len(rule.pattern), not rule.allows))
    robots.sitemaps = sitemaps
    return robots


def _directive(line: bytes) -> tuple[str | None, bytes]:
    """A line's directive and value. A line of exactly two words needs no colon."""
    text = line.partition(b"#")[0]
    parts = text.split(b":", 1) if b":" in text else text.split()
    if len(parts) != 2:
        return None, b""
    written = parts[0].strip().lower()
    return next((name for name, forms in _DIRECTIVES.items() if written.startswith(forms)), None), parts[1].strip()


def _add(group: Robots, name: str, value: bytes, line: str) -> None:
    if name == "crawl-delay":
        if re.fullmatch(rb"[0-9]+\.?[0-9]*|\.[0-9]+", value) and math.isfinite(float(value)):
            group.delay = max(group.delay, float(value))
    elif value:
        group.rules.append(Rule(name == "allow", _normal(value, literal="*$"), line))
        folder, _, file_name = value.rpartition(b"/")
        if name == "allow" and file_name.startswith(b"index.htm"):
            group.rules.append(Rule(True, _normal(folder, literal="*$") + "/$", line))  # the same page


def _normal(text: str | bytes, literal: str) -> str:
    """One spelling for comparison: unreserved characters bare, and other escapes in upper case."""

    def unescape(match: re.Match[str]) -> str:
        character = chr(int(match[1], 16))
        return character if _UNRESERVED.match(character) else match[0].upper()

    return _ESCAPE.sub(unescape, quote(text, safe="%/:?@!&'()+,;=[]" + literal))
