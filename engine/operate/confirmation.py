"""Asking the operator before a change that would remove most of a site."""

import sys
from collections.abc import Callable
from typing import TypeVar

from engine.errors import BadInput, printable

T = TypeVar("T")


class NeedsConfirmation(BadInput):
    """A change was not made, because it would remove most of a site. The message says how much."""


def with_confirmation(change: Callable[[bool], T], *, yes: bool) -> T:
    """Call `change(yes)`. If it needs confirmation, ask on the terminal, and after a yes call `change(True)`."""
    try:
        return change(yes)
    except NeedsConfirmation as loss:
        if not has_terminal():
            raise BadInput(
                f"{loss} Nothing was changed. To go ahead, add --yes, or -a yes=true for the spider."
            ) from None
        if not agrees(f"{loss} Go ahead?"):
            raise BadInput("Nothing was changed.") from None
    return change(True)


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def agrees(question: str) -> bool:
    """Ask on the terminal. Anything but a yes is a no."""
    print(printable(question), "[y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
