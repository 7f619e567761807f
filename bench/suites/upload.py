"""From a file on disk to its first hit: through the shipped client, against Open3D in process."""
import io
import tempfile
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np
import octray
import open3d as o3d
import trimesh
from PIL import Image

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


def as_textured_glb(mesh: shapes.Mesh) -> bytes:
    """With UVs, and a PNG of noise that has about a texel for each triangle."""
    side = int(len(mesh["triangles"]) ** 0.5)
    picture = io.BytesIO()
    texels = np.random.default_rng(1).integers(64, 96, (side, side, 3), np.uint8)
    Image.fromarray(texels).save(picture, "PNG")
    document = writers.Gltf()
    document.add("images", bufferView=document.view(picture.getvalue()), mimeType="image/png")
    document.add("materials", pbrMetallicRoughness={
        "baseColorTexture": {"index": document.add("textures", source=0)}})
    primitive = document.primitive(mesh, TEXCOORD_0=document.accessor(mesh["vertices"][:, ::2]))
    return document.show([{**primitive, "material": 0}]).glb()


# Each label starts with the file's suffix.
WRITERS: dict[str, Callable[[shapes.Mesh], bytes]] = {
    "OBJ": writers.as_obj,
    "STL": writers.as_binary_stl,
    "PLY": shapes.as_ply,
    "PLY in no order": lambda mesh: shapes.as_ply(shuffled(mesh)),
    "PLY with normals, in doubles": as_open3d_ply,
    "GLB with a texture": as_textured_glb,
}


def read_as_tensors(path: Path) -> Any:
    return o3d.t.io.read_triangle_mesh(str(path))


def read_as_legacy(path: Path) -> Any:
    mesh = o3d.io.read_triangle_mesh(str(path))
    return o3d.t.geometry.TriangleMesh(o3d.core.Tensor(np.asarray(mesh.vertices, np.float32)),
                                       o3d.core.Tensor(np.asarray(mesh.triangles)))


def read_with_trimesh(path: Path) -> Any:
    """At its quickest: nothing is merged, and the one mesh is taken from its scene uncopied."""
    [mesh] = trimesh.load_scene(path, process=False).geometry.values()
    return o3d.t.geometry.TriangleMesh(o3d.core.Tensor(np.asarray(mesh.vertices, np.float32)),
                                       o3d.core.Tensor(np.asarray(mesh.faces)))


def open3d_first_hit(read: Callable[[Path], Any], path: Path) -> float:
    scene = o3d.t.geometry.RaycastingScene()
    scene.add_triangles(read(path))
    rays = o3d.core.Tensor([RAY], o3d.core.float32)
    return float(scene.cast_rays(rays)["t_hit"].numpy()[0])


def first_hits(client: octray.Client, path: Path,
               distances: list[float]) -> dict[str, Callable[[], object]]:
    """The run to time, under the file's name, and the one that deletes what it uploaded."""
    uploaded: list[octray.Mesh] = []

    def first_hit() -> None:
        uploaded.append(client.upload(path))
        distances.append(uploaded[-1].raycast([RAY])["distance"][0])

    return {path.name: first_hit, f"forget {path.name}": lambda: uploaded.pop().delete()}


def compare(client: octray.Client, path: Path, label: str, rounds: int) -> Iterator[Row]:
    distances: list[float] = []
    readers = ({"trimesh and Open3D": read_with_trimesh} if path.suffix == ".glb" else
               {"open3d.io": read_as_legacy, "open3d.t.io": read_as_tensors})

    def peer(read: Callable[[Path], Any]) -> Callable[[], object]:
        return lambda: distances.append(open3d_first_hit(read, path))

    seconds = interleave(rounds, {**first_hits(client, path, distances),
                                  **{name: peer(read) for name, read in readers.items()}})
    assert np.allclose(distances, distances[0], rtol=1e-5), distances
    for name in readers:
        yield speedup(f"{label}, against {name}", seconds[path.name], seconds[name], must=2)


def growth(client: octray.Client, small: Path, large: Path, rounds: int) -> Row:
    seconds = interleave(rounds, {**first_hits(client, small, []), **first_hits(client, large, [])})
    row = speedup("Upload to first hit, ten times the GLB: time", seconds[small.name],
                  seconds[large.name], must=13)
    row.lower_is_better = True
    return row


def run(setup: Setup) -> Iterator[Row]:
    around, across = (200, 100) if setup.quick else (1000, 500)
    mesh = shapes.torus(around, across, bumps=0.1)
    with tempfile.TemporaryDirectory() as scratch, served() as (_, client):
        for kind, write in WRITERS.items():
            path = Path(scratch) / f"ring.{kind[:3].lower()}"
            path.write_bytes(write(mesh))
            label = f"Upload to first hit, {len(mesh['triangles']):,} triangles as {kind}"
            yield from compare(client, path, label, setup.rounds)
        large = Path(scratch) / "large.glb"
        large.write_bytes(as_textured_glb(shapes.torus(4 * around, 5 * across // 2, bumps=0.1)))
        yield growth(client, Path(scratch) / "ring.glb", large, setup.rounds)
