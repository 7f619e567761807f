"""The ray casters of bench/engines, loaded into this process."""
import ctypes
from typing import Any

import numpy as np

from harness.daemon import BUILD
from harness.shapes import Mesh

HIT = np.dtype([("distance", "f4"), ("u", "f4"), ("v", "f4"), ("triangle", "i4")])

_library = ctypes.CDLL(str(BUILD / "bench" / "libengines.so"))
_library.ours_octree_bytes.restype = ctypes.c_size_t


class _Input(ctypes.Structure):
    _fields_ = [("vertices", ctypes.c_void_p), ("vertex_count", ctypes.c_size_t),
                ("triangles", ctypes.c_void_p), ("triangle_count", ctypes.c_size_t),
                ("matrices", ctypes.c_void_p), ("instance_count", ctypes.c_size_t),
                ("robust", ctypes.c_bool)]


class _Job(ctypes.Structure):
    _fields_ = [("rays", ctypes.c_void_p), ("count", ctypes.c_size_t), ("hits", ctypes.c_void_p),
                ("any", ctypes.c_bool), ("packets", ctypes.c_bool), ("coherent", ctypes.c_bool)]


class Geometry:
    """A mesh, and perhaps 3 x 4 matrices that place copies of it, as the engines read them."""

    def __init__(self, mesh: Mesh, matrices: Any = ()) -> None:
        self.vertices = np.vstack([mesh["vertices"], np.zeros(3)]).astype("f4")
        self.triangles = np.ascontiguousarray(mesh["triangles"], "u4")
        self.matrices = np.ascontiguousarray(matrices, "f4")


class Caster:
    """`engine` is "ours", "embree" or "textbook"."""

    def __init__(self, engine: str, geometry: Geometry, robust: bool = False) -> None:
        self._engine, self._geometry = engine, geometry
        build = getattr(_library, f"{engine}_build")
        build.restype = ctypes.c_void_p
        self._built = ctypes.c_void_p(build(ctypes.byref(_Input(
            geometry.vertices.ctypes.data, len(geometry.vertices) - 1,
            geometry.triangles.ctypes.data, len(geometry.triangles),
            geometry.matrices.ctypes.data, len(geometry.matrices), robust))))

    def __del__(self) -> None:
        getattr(_library, f"{self._engine}_destroy")(self._built)

    def cast(self, rays: Any, hits: Any, any_hit: bool, packets: bool = False,
             coherent: bool = False) -> Any:
        """Fills `hits` for rows of six float32, and returns it."""
        job = _Job(rays.ctypes.data, len(rays), hits.ctypes.data, any_hit, packets, coherent)
        getattr(_library, f"{self._engine}_cast")(self._built, ctypes.byref(job))
        return hits

    @property
    def octree_bytes(self) -> int:
        return int(_library.ours_octree_bytes(self._built))


def check_answers(label: str, hits: Any, truth: Any, rays: Any) -> None:
    """Compares each ray's answer with Embree's. Embree works in float32, so a few rays that graze
    an edge or start within rounding of a surface may differ: one in two thousand."""
    ours, theirs = hits["distance"].astype("f8"), truth["distance"].astype("f8")
    reach = np.abs(rays[:, :3]).max(axis=1)
    with np.errstate(invalid="ignore"):
        same = (ours == theirs) | (np.abs(ours - theirs) <= 1e-4 * (reach + np.fmin(ours, theirs)))
    if (~same).sum() > len(rays) / 2000:
        raise SystemExit(f"{label}: {(~same).sum()} of {len(rays)} answers differ from Embree's")
