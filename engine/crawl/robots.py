"""robots.txt as RFC 9309 defines it. Each rule keeps its line, so that `why` can quote it."""

import math
import re
from dataclasses import dataclass, field
from urllib.parse import quote

AGENT = "orbweave"
MAX_BYTES = 512 * 1024

_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")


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
    """The rules that bind Orbweave on one origin. With none, all is allowed."""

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
    groups: dict[str, Robots] = {}
    sitemaps: list[str] = []
    agents: set[str] = set()
    naming = False
    for number, line in enumerate(re.split(r"\r\n?|\n", body[:MAX_BYTES].decode("utf-8-sig", "replace")), 1):
        name, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        name = name.lower()
        if name == "user-agent":
            agent = "*" if value.startswith("*") else re.split(r"[^a-z_-]", value.lower())[0]
            agents = (agents if naming else set()) | ({agent} & {AGENT, "*"})
            naming = True
            for agent in agents:
                groups.setdefault(agent, Robots())
        elif name == "sitemap" and value:
            sitemaps.append(value)
        elif name in ("allow", "disallow", "crawl-delay"):
            naming = False
            for agent in agents:
                _add(groups[agent], name, value, f"line {number}: {line.strip()[:200]}")
    robots = groups.get(AGENT) or groups.get("*") or Robots()
    robots.rules.sort(key=lambda rule: (-len(rule.pattern), not rule.allows))
    robots.sitemaps = sitemaps
    return robots


def _add(group: Robots, name: str, value: str, line: str) -> None:
    if name != "crawl-delay":
        if value:
            group.rules.append(Rule(name == "allow", _normal(value, literal="*$"), line))
    elif re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", value) and math.isfinite(float(value)):
        group.delay = max(group.delay, float(value))


def _normal(text: str, literal: str) -> str:
    """One spelling for comparison: unreserved characters bare, and other escapes in upper case."""

    def unescape(match: re.Match[str]) -> str:
        character = chr(int(match[1], 16))
        return character if _UNRESERVED.match(character) else match[0].upper()

    return _ESCAPE.sub(unescape, quote(text, safe="%/:?@!&'()+,;=[]" + literal))
