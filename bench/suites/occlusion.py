"""A bake through the shipped client, against Open3D's test_occlusions in process on the same rays.

Both have all cores. Our time includes making the rays. Open3D is handed them ready made, in the
order that keeps neighbours together, and its answers are not added up.
"""
from pathlib import Path
from typing import Any, Iterator

import numpy as np
import octray
import open3d

from measure import Row, Setup, interleave, speedup
from served import served

SAMPLES = 256
RUN = 64  # consecutive vertices
GOLDEN_TURN = 0.3819660112501051


def random_bits(key: Any, counter: Any) -> Any:
    """As in src/base/random.h."""
    bits = key + (np.asarray(counter, np.uint64).reshape(-1) + 1) * np.uint64(0x9e3779b97f4a7c15)
    for shift, factor in (30, 0xbf58476d1ce4e5b9), (27, 0x94d049bb133111eb), (31, 1):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits


def rays_of(points: Any, normals: Any, lift: float) -> Any:
    """The rays that src/geometry/occlusion/hemisphere.c makes with seed 0."""
    key = random_bits(np.uint64(0), 0)
    for coordinates in (points.astype(np.float32) + np.float32(0)).T:
        key = random_bits(key, coordinates.view(np.uint32))
    shift, turn = ((random_bits(key, i) >> np.uint64(11))[:, None] * 2.0 ** -53 for i in (0, 1))
    index = np.arange(SAMPLES)
    index = index[np.lexsort([index * GOLDEN_TURN % 1, index // 64])]
    square = (index + shift) * (1 - 2.0 ** -20) / SAMPLES
    angle = 2 * np.pi * (turn + index * GOLDEN_TURN)
    local = np.sqrt(square) * np.cos(angle), np.sqrt(square) * np.sin(angle), np.sqrt(1 - square)

    x, y, z = normals.T
    sign = np.where(z < 0, -1, 1)
    a = -1 / (sign + z)
    basis = np.stack([[1 + sign * x * x * a, sign * x * y * a, -sign * x],
                      [x * y * a, sign + y * y * a, -y], [x, y, z]]).transpose(2, 0, 1)
    rays = np.empty((len(points), SAMPLES, 6), np.float32)
    rays[..., :3] = (points + lift * normals)[:, None]
    rays[..., 3:] = np.stack(local, axis=-1) @ basis
    return rays


def compare(client: octray.Client, path: Path, count: int | None, rounds: int) -> Row:
    """On `count` of the mesh's vertices, sent as points, or else on all as a bake of the mesh."""
    mesh = open3d.io.read_triangle_mesh(str(path))
    stored = client.upload(path)
    vertices = stored.occlusion(samples=1, fields=["point", "normal"], precision="float64")
    usable = vertices["normal"].any(axis=1)
    chosen = np.flatnonzero(usable)
    if count and count < len(chosen):
        starts = np.linspace(0, len(chosen) - RUN, count // RUN).astype(int)
        chosen = chosen[(starts[:, None] + np.arange(RUN)).ravel()]
    points, normals = vertices["point"][chosen], vertices["normal"][chosen]
    given = (points, normals) if count else ()
    size = float(np.linalg.norm(mesh.get_max_bound() - mesh.get_min_bound()))
    rays = open3d.core.Tensor(rays_of(points, normals, 4e-6 * size))
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(open3d.t.geometry.TriangleMesh.from_legacy(mesh))

    def ours() -> Any:
        return stored.occlusion(*given, samples=SAMPLES)["occlusion"]

    def theirs() -> Any:
        return scene.test_occlusions(rays)

    # Where parts touch, a plain step along the normal lands elsewhere than our lift does.
    gaps = np.abs((ours() if count else ours()[usable]) - theirs().numpy().mean(axis=1))
    assert np.median(gaps) <= 1 / SAMPLES, f"the bakes of {path.name} disagree"
    seconds = interleave(rounds, {"ours": ours, "theirs": theirs})
    part = f"{len(chosen):,} vertices" if count else "the whole mesh"
    row = speedup(f"Bake against Open3D, {path.stem}, {part}", seconds["ours"], seconds["theirs"],
                  must=1.3, aim=2.5)
    row.note += f"; {np.mean(gaps <= 0.01):.1%} within 0.01"
    return row


def run(setup: Setup) -> Iterator[Row]:
    with served() as (_, client):
        if not setup.quick:
            yield compare(client, setup.meshes[0], None, setup.rounds)
        for path in setup.meshes:
            yield compare(client, path, 256 if setup.quick else 8192, setup.rounds)
