import pytest

from harness.daemon import Daemon


@pytest.fixture(scope="session")
def daemon():
    """One daemon with default limits, shared by the tests that need nothing special."""
    with Daemon("--threads", 3) as running:
        yield running
