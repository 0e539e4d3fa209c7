"""The site option `headers`: lines like `X-Token: $NAME`. A secret stays in its variable, and only its name is kept."""

import re
from collections.abc import Iterable
from string import Template
from typing import Any

from engine.errors import BadInput

_NAME = r"[A-Za-z][A-Za-z0-9_-]*"
_LINE = re.compile(rf"\s*({_NAME})\s*([:=])\s*(.*?)\s*", re.DOTALL)
# These say where a request goes, or how its bytes are sent. The crawler sets them itself.
_RESERVED = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding", "proxy-authorization")


def split_lines(typed: Any) -> Any:
    """Split at the commas that a header's name follows, so that a value may hold commas too. A table is taken too."""
    if isinstance(typed, dict):
        return tuple(f"{name}: {value}" for name, value in typed.items())
    if not isinstance(typed, str):
        return typed
    separator = first[2] if (first := _LINE.fullmatch(typed)) else ":"
    return tuple(filter(str.strip, re.split(rf",(?=\s*{_NAME}\s*{separator}(?!//))", typed)))


def checked_line(typed: str) -> str:
    """The line as `Name: value`. No error quotes the value, which may be a secret."""
    if not (line := _LINE.fullmatch(typed)):
        raise ValueError("each should be written like 'X-Team: docs' or 'X-Token: $NAME'")
    name, _, value = line.groups()
    if name.lower() in _RESERVED:
        raise ValueError(f"the crawler sets {name} itself")
    if not (value and value.isascii() and value.isprintable()):
        raise ValueError(f"the value of {name} should be one line of ASCII. Put '$NAME' in single quotes in a shell")
    if name.lower() == "authorization" and not variables([value]):
        raise ValueError("a secret is never stored, so name its variable, in single quotes: 'Authorization: $NAME'")
    return f"{name}: {value}"


def variables(lines: Iterable[str]) -> list[str]:
    """The names of the environment variables that these lines take values from."""
    return [name for line in lines for name in Template(line).get_identifiers()]


def refuse_new_variables(old: Iterable[str], new: Iterable[str]) -> None:
    """Raise BadInput if a new or changed header line uses an environment variable.

    Changes that come over the web must not read the server's variables, or put one in another header.
    """
    if variables(set(new) - set(old)):
        raise BadInput("A header with a $VARIABLE can only be added or changed on the command line: orbweave site set")
