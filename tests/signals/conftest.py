from contextlib import ExitStack, closing

import pytest

from tests.signals.library import Library
from tests.support.installation import Installation


@pytest.fixture
def open_library(tmp_path):
    with ExitStack() as stack:

        def open_one(home="home", **variables):
            library = Library(stack.enter_context(Installation(tmp_path / home, **variables).store()))
            stack.enter_context(closing(library.sync))
            return library

        yield open_one


@pytest.fixture
def library(open_library):
    return open_library()


@pytest.fixture
def either_library(store):
    """A library on each database in turn."""
    library = Library(store)
    with closing(library.sync):
        yield library
