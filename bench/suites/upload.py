"""From a file on disk to its first hit: through the shipped client, against Open3D in process."""
import tempfile
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np
import octray
import open3d as o3d

from formats import writers
from harness import shapes
from measure import Row, Setup, interleave, speedup
from served import served

RAY = [1.0, 5.0, 0.01, 0.0, -1.0, 0.0]


def shuffled(mesh: shapes.Mesh) -> shapes.Mesh:
    """The same surface, with its vertices and triangles in no order."""
    random = np.random.default_rng(1)
    places = random.permutation(len(mesh["vertices"]))
    return {"vertices": mesh["vertices"][np.argsort(places)],
            "triangles": random.permutation(places[mesh["triangles"]])}


def as_open3d_ply(mesh: shapes.Mesh) -> bytes:
    """Positions and normals in doubles, which makes the file twice as large."""
    written = o3d.geometry.TriangleMesh(o3d.utility.Vector3dVector(mesh["vertices"]),
                                        o3d.utility.Vector3iVector(mesh["triangles"]))
    with tempfile.NamedTemporaryFile(suffix=".ply") as file:
        o3d.io.write_triangle_mesh(file.name, written.compute_vertex_normals())
        return Path(file.name).read_bytes()


# Each label starts with the file's suffix.
WRITERS: dict[str, Callable[[shapes.Mesh], bytes]] = {
    "OBJ": writers.as_obj,
    "STL": writers.as_binary_stl,
    "PLY": shapes.as_ply,
    "PLY in no order": lambda mesh: shapes.as_ply(shuffled(mesh)),
    "PLY with normals, in doubles": as_open3d_ply,
}


def read_as_tensors(path: Path) -> Any:
    return o3d.t.io.read_triangle_mesh(str(path))


def read_as_legacy(path: Path) -> Any:
    mesh = o3d.io.read_triangle_mesh(str(path))
    return o3d.t.geometry.TriangleMesh(o3d.core.Tensor(np.asarray(mesh.vertices, np.float32)),
                                       o3d.core.Tensor(np.asarray(mesh.triangles)))


def open3d_first_hit(read: Callable[[Path], Any], path: Path) -> float:
    scene = o3d.t.geometry.RaycastingScene()
    scene.add_triangles(read(path))
    rays = o3d.core.Tensor([RAY], o3d.core.float32)
    return float(scene.cast_rays(rays)["t_hit"].numpy()[0])


def compare(client: octray.Client, path: Path, label: str, rounds: int) -> Iterator[Row]:
    uploaded: list[octray.Mesh] = []
    distances: list[float] = []

    def first_hit() -> None:
        uploaded.append(client.upload(path))
        distances.append(uploaded[-1].raycast([RAY])["distance"][0])

    seconds = interleave(rounds, {
        "octray": first_hit,
        "forget": lambda: uploaded.pop().delete(),
        "tensor": lambda: distances.append(open3d_first_hit(read_as_tensors, path)),
        "legacy": lambda: distances.append(open3d_first_hit(read_as_legacy, path)),
    })
    assert np.allclose(distances, distances[0], rtol=1e-5), distances
    for reader, module in ("legacy", "open3d.io"), ("tensor", "open3d.t.io"):
        yield speedup(f"{label}, against {module}", seconds["octray"], seconds[reader], must=2)


def run(setup: Setup) -> Iterator[Row]:
    mesh = shapes.torus(*((200, 100) if setup.quick else (1000, 500)), bumps=0.1)
    with tempfile.TemporaryDirectory() as scratch, served() as (_, client):
        for kind, write in WRITERS.items():
            path = Path(scratch) / f"ring.{kind[:3].lower()}"
            path.write_bytes(write(mesh))
            label = f"Upload to first hit, {len(mesh['triangles']):,} triangles as {kind}"
            yield from compare(client, path, label, setup.rounds)
