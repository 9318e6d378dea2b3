import pytest


@pytest.fixture(autouse=True, scope="session")
def isolate_cache(tmp_path_factory):
    """Keep downloads and output records out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORPHLATTICE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
