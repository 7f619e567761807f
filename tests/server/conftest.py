import pytest

from harness import shapes


@pytest.fixture
def cube(daemon):
    return daemon.upload(shapes.CUBE)
