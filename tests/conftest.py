import pytest
from hypothesis import settings

from passes import ops
from passes.ops.signatures import SIGNATURES

pytest.register_assert_rewrite("tests.support")
# The same examples on every run, and none that fails for being slow.
settings.register_profile("repeatable", derandomize=True, deadline=None)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Tests keep their uploads out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PASS_WORKBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def built_in_ops():
    """A plugin's ops hold for the whole process, so each test takes out those that it loaded."""
    tables = [(table, dict(table)) for table in (SIGNATURES, ops.shape_rule.by_op, ops.evaluation.by_op)]
    yield
    for table, entries in tables:
        if table != entries:
            table.clear()
            table.update(entries)
