import pytest

from harness.daemon import Daemon
from harness.kernels import KERNELS


@pytest.fixture(scope="session", params=KERNELS)
def kernel(request):
    """A daemon for each kernel that this CPU has."""
    with Daemon("--threads", 2, env={"OCTRAY_ISA": request.param}) as running:
        yield running
