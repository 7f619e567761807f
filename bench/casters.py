"""The ray casters of bench/engines, loaded into this process."""
import ctypes
from functools import cache, partial
from pathlib import Path
from time import process_time
from typing import Any, Callable

import numpy as np

from harness.daemon import BUILD
from harness.shapes import Mesh
from measure import interleave

HIT = np.dtype([("distance", "f4"), ("u", "f4"), ("v", "f4"), ("triangle", "i4")])
PLAIN = "default, 1"  # Embree as most programs call it


@cache
def _engines(build: Path) -> Any:
    library = ctypes.CDLL(str(build / "bench" / "libengines.so"))
    library.ours_octree_bytes.restype = ctypes.c_size_t
    return library


class _Input(ctypes.Structure):
    _fields_ = [("vertices", ctypes.c_void_p), ("vertex_count", ctypes.c_size_t),
                ("triangles", ctypes.c_void_p), ("triangle_count", ctypes.c_size_t),
                ("matrices", ctypes.c_void_p), ("instance_count", ctypes.c_size_t),
                ("robust", ctypes.c_bool), ("high_quality", ctypes.c_bool),
                ("hidden_triangles", ctypes.c_size_t)]


class _Job(ctypes.Structure):
    _fields_ = [("rays", ctypes.c_void_p), ("count", ctypes.c_size_t), ("hits", ctypes.c_void_p),
                ("any", ctypes.c_bool), ("packet_size", ctypes.c_uint8),
                *((name, ctypes.c_bool) for name in ("coherent", "skip_self", "cull_back",
                                                     "count_crossings", "list_crossings"))]


class Geometry:
    """A mesh, and perhaps 3 x 4 matrices that place copies of it, as the engines read them."""

    def __init__(self, mesh: Mesh, matrices: Any = ()) -> None:
        self.vertices = np.vstack([mesh["vertices"], np.zeros(3)]).astype("f4")
        self.triangles = np.ascontiguousarray(mesh["triangles"], "u4")
        self.matrices = np.ascontiguousarray(matrices, "f4")


class Caster:
    """`engine` is "ours", "embree" or "textbook". Options are the members in engine.h."""

    def __init__(self, engine: str, geometry: Geometry, build: Path = BUILD,
                 **options: Any) -> None:
        self._library, self._engine, self._geometry = _engines(build), engine, geometry
        make = getattr(self._library, f"{engine}_build")
        make.restype = ctypes.c_void_p
        self._built = ctypes.c_void_p(make(ctypes.byref(_Input(
            geometry.vertices.ctypes.data, len(geometry.vertices) - 1,
            geometry.triangles.ctypes.data, len(geometry.triangles),
            geometry.matrices.ctypes.data, len(geometry.matrices), **options))))

    def __del__(self) -> None:
        getattr(self._library, f"{self._engine}_destroy")(self._built)

    def cast(self, rays: Any, hits: Any, any_hit: bool, **options: Any) -> Any:
        """Fills `hits` for rows of six float32, and returns it."""
        job = _Job(rays.ctypes.data, len(rays), hits.ctypes.data, any_hit, **options)
        getattr(self._library, f"{self._engine}_cast")(self._built, ctypes.byref(job))
        return hits

    def job(self, rays: Any, any_hit: bool, **options: Any) -> Callable[[], Any]:
        return partial(self.cast, rays, np.zeros(len(rays), HIT), any_hit, **options)

    @property
    def octree_bytes(self) -> int:
        return int(self._library.ours_octree_bytes(self._built))


class Embree:
    """Embree in all its settings: the default and HIGH builds, with single rays and packets."""

    def __init__(self, geometry: Geometry) -> None:
        self._builds = {"default": Caster("embree", geometry),
                        "HIGH": Caster("embree", geometry, high_quality=True)}
        self.robust = Caster("embree", geometry, robust=True)

    def finalists(self, rays: Any, any_hit: bool, coherent: bool) -> dict[str, Callable[[], Any]]:
        """The two quickest settings in a trial, and single rays on the default build."""
        sizes = [0, 8, 16] if _engines(BUILD).embree_has_packets_of_16() & 1 else [0, 8]
        jobs = {f"{name}, {size or 1}": caster.job(rays, any_hit, packet_size=size,
                                                   coherent=coherent)
                for name, caster in self._builds.items() for size in sizes}
        trial = interleave(1, jobs, process_time)
        return {name: jobs[name] for name in [*sorted(trial, key=trial.__getitem__)[:2], PLAIN]}


def quickest(seconds: dict[str, list[float]], names: Any) -> str:
    return str(min(names, key=lambda name: float(np.median(seconds[name]))))


def check_answers(label: str, hits: Any, truth: Any, rays: Any) -> None:
    """Compares each ray's answer with Embree's. Embree works in float32, so a few rays that graze
    an edge or start within rounding of a surface may differ: one in two thousand."""
    ours, theirs = hits["distance"].astype("f8"), truth["distance"].astype("f8")
    reach = np.abs(rays[:, :3]).max(axis=1)
    with np.errstate(invalid="ignore"):
        same = (ours == theirs) | (np.abs(ours - theirs) <= 1e-4 * (reach + np.fmin(ours, theirs)))
    if (~same).sum() > len(rays) / 2000:
        raise SystemExit(f"{label}: {(~same).sum()} of {len(rays)} answers differ from Embree's")
