from contextlib import ExitStack

import pytest

from tests.support.client import Visitor
from workbench import server


@pytest.fixture
def visitor_of():
    """Starts a server for a `Resolver`, and returns a visitor of it."""
    with ExitStack() as cleanup:
        yield lambda resolver: Visitor(cleanup.enter_context(server.start(resolver)).url)
