import pytest

from engine.document import Resource
from engine.extract.extraction import extract


@pytest.fixture(scope="session")
def read():
    """Extracts a body as if it came from http://site.test/docs/page.html."""

    def extracted(body, content_type="text/html", *, url="http://site.test/docs/page.html", headers=None, **more):
        body = body.encode() if isinstance(body, str) else body
        return extract(Resource(url, body, {"content-type": content_type, **(headers or {})}, **more))

    return extracted
