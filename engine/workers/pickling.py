"""Faster pickling for the dataclasses that go to a worker process and back, once or more for every page."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any


def by_position(instance: Any) -> tuple[type, tuple[Any, ...]]:
    """A `__reduce__` that sends only the fields' values. By default each field is sent and set by its name."""
    cls: type = type(instance)
    return cls, _values_getter(cls)(instance)


@cache
def _values_getter(cls: Any) -> Callable[[Any], tuple[Any, ...]]:
    return attrgetter(*(field.name for field in fields(cls)))
