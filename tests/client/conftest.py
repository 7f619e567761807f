import pytest

import octray
from harness.relay import Relay


@pytest.fixture
def relay(daemon):
    with Relay(daemon) as running:
        yield running


@pytest.fixture
def client(daemon):
    with octray.Client(daemon.url) as connected:
        yield connected


@pytest.fixture
def relayed(relay):
    """A client whose requests `relay` sees."""
    with octray.Client(relay.url) as connected:
        yield connected
