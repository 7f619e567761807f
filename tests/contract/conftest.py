import pytest

from rays.foliage import CARD, textured


@pytest.fixture(scope="session")
def painted(daemon):
    """A mesh that has every attribute, so that any field can be asked of it."""
    return daemon.upload(textured({**CARD, "uvs1": CARD["uvs"], "colors": [[1, 0.5, 0]] * 4}))
