"""The values of a page's `fields` as searchable text, such as the further keys of a spider's item."""

from collections.abc import Iterator
from typing import Any

from engine.index.fields.kinds import TextField


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


FIELDS = (
    TextField("field_text", lambda page: ["\n".join(_texts(page.fields))], {"loose": 0.3, "exact": 0.3, "phrase": 0.2}),
)
