"""The values of OCTRAY_ISA that the build has, and this CPU can run."""
import platform
from pathlib import Path

from harness.daemon import BUILD

_NEEDED_FLAGS = {"portable": "", "avx2": "avx2", "avx512": "avx512vl"}
_CPU = Path("/proc/cpuinfo").read_text() if platform.machine() == "x86_64" else ""

KERNELS = [name for name, flag in _NEEDED_FLAGS.items()
           if flag in _CPU and (BUILD / f"src/libkernels_{name}.a").exists()]
assert KERNELS
