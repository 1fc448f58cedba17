import pytest

pytest.register_assert_rewrite("tests.support")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Tests keep their uploads out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PASS_WORKBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
