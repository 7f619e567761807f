import pytest

from harness import shapes


@pytest.fixture(scope="session")
def painted(daemon):
    """A mesh that has every attribute, so that any field can be asked of it."""
    return daemon.upload({**shapes.SQUARE, "uvs": [[0, 0]] * 4, "colors": [[1, 0.5, 0]] * 4})
