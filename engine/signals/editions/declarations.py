"""What a page itself says about its version and its translations."""

from engine.document import Document
from engine.signals.measuring import MeasuredPage

_LONGEST_VERSION = 50
_MOST_VERSIONS = 10

Declarations = tuple[list[str], dict[str, str]]  # its versions, and the URLs of its translations by language


def measure(page: MeasuredPage) -> Declarations:
    return declared_versions(page.document), page.document.translations


def declared_versions(document: Document) -> list[str]:
    """The values of the page's field `version`. DocSearch's tag may give several, as in "2.0,latest"."""
    value = document.fields.get("version")
    names = (str(one).strip() for one in (value if isinstance(value, list) else [value]) if isinstance(one, str | int))
    return [name for name in names if 0 < len(name) <= _LONGEST_VERSION and name.isprintable()][:_MOST_VERSIONS]
