"""From a mesh file on disk to its first hit: over loopback, against Open3D in process."""
import os
import tempfile
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np
import open3d as o3d

from formats import writers
from harness import shapes
from harness.daemon import Daemon
from measure import Row, Setup, interleave, speedup

THREADS = min(2, len(os.sched_getaffinity(0)))
RAY = [1.0, 5.0, 0.01, 0.0, -1.0, 0.0]
WRITERS: dict[str, Callable[[shapes.Mesh], bytes]] = {
    "obj": writers.as_obj, "ply": shapes.as_ply, "stl": writers.as_binary_stl}


def read_as_tensors(path: Path) -> Any:
    return o3d.t.io.read_triangle_mesh(str(path))


def read_as_legacy(path: Path) -> Any:
    mesh = o3d.io.read_triangle_mesh(str(path))
    return o3d.t.geometry.TriangleMesh(o3d.core.Tensor(np.asarray(mesh.vertices, np.float32)),
                                       o3d.core.Tensor(np.asarray(mesh.triangles)))


def open3d_first_hit(read: Callable[[Path], Any], path: Path) -> float:
    scene = o3d.t.geometry.RaycastingScene(nthreads=THREADS)
    scene.add_triangles(read(path))
    rays = o3d.core.Tensor([RAY], o3d.core.float32)
    return float(scene.cast_rays(rays, nthreads=THREADS)["t_hit"].numpy()[0])


def compare(daemon: Daemon, path: Path, label: str, rounds: int) -> Iterator[Row]:
    ids: list[str] = []
    distances: list[float] = []

    def first_hit() -> None:
        reply = daemon.post("/meshes", path.read_bytes())
        assert reply.status == 201, "the mesh must be new, so that it is read, built and stored"
        ids.append(reply.json()["id"])
        hits = daemon.post("/raycast", {"mesh": ids[-1], "rays": [RAY]}).ok().json()["hits"]
        distances.append(hits[0]["distance"])

    seconds = interleave(rounds, {
        "octray": first_hit,
        "forget": lambda: daemon.request("DELETE", f"/meshes/{ids.pop()}").ok(),
        "tensor": lambda: distances.append(open3d_first_hit(read_as_tensors, path)),
        "legacy": lambda: distances.append(open3d_first_hit(read_as_legacy, path)),
    })
    assert np.allclose(distances, distances[0], rtol=1e-5), distances
    for reader, module in ("legacy", "open3d.io"), ("tensor", "open3d.t.io"):
        yield speedup(f"{label}, against {module}", seconds["octray"], seconds[reader], must=3)


def run(setup: Setup) -> Iterator[Row]:
    mesh = shapes.torus(*((200, 100) if setup.quick else (1000, 500)), bumps=0.1)
    with tempfile.TemporaryDirectory() as scratch, Daemon("--threads", THREADS) as daemon:
        for suffix, write in WRITERS.items():
            path = Path(scratch) / f"ring.{suffix}"
            path.write_bytes(write(mesh))
            label = f"Upload to first hit, {len(mesh['triangles']):,} triangles as {suffix.upper()}"
            yield from compare(daemon, path, label, setup.rounds)
