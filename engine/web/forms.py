"""Keeps a form that was opened earlier, perhaps in another tab, from undoing a later change.

A form sends back what it showed, in hidden fields named `shown_NAME`.
"""

from collections.abc import Iterable, Mapping
from typing import Annotated

from fastapi import Depends, Request

from engine.errors import BadInput
from engine.urls import fingerprint


class OutdatedForm(BadInput):
    """The user has changed something that someone else changed since the form was shown."""

    def __init__(self) -> None:
        super().__init__("This was changed after you opened the page, so nothing was saved. Here is how it is now.")


async def _fields(request: Request) -> dict[str, str]:
    return {name: str(value).strip() for name, value in (await request.form()).items()}


Fields = Annotated[dict[str, str], Depends(_fields)]


def as_shown(values: Mapping[str, str]) -> dict[str, str]:
    """The fields of a form that shows these values."""
    return {**values, **{f"shown_{name}": value for name, value in values.items()}}


def edited(fields: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    """Those of the named fields that the user changed."""
    return {name: fields[name] for name in names if name in fields and fields[name] != fields.get(f"shown_{name}", "")}


def safe_edits(fields: Mapping[str, str], current: Mapping[str, str]) -> dict[str, str]:
    """The user's changes to the current values. Raises OutdatedForm if one would overwrite a value they never saw."""
    edits = edited(fields, current)
    if any(current[name] not in (value, fields.get(f"shown_{name}", "")) for name, value in edits.items()):
        raise OutdatedForm
    return edits


def stamp(shown: object) -> str:
    """A hash of what a form showed, such as a pin. In a hidden field, it tells later whether that has changed."""
    return str(fingerprint(repr(shown)))
