import platform
from pathlib import Path

import pytest

from harness.daemon import Daemon

CPU_FLAGS = {"portable": "", "avx2": "avx2", "avx512": "avx512vl"}
CPU = Path("/proc/cpuinfo").read_text() if platform.machine() == "x86_64" else ""


@pytest.fixture(scope="session", params=[isa for isa, flag in CPU_FLAGS.items() if flag in CPU])
def kernel(request):
    """A daemon for each kernel that this CPU has."""
    with Daemon("--threads", 2, env={"OCTRAY_ISA": request.param}) as running:
        yield running
