"""Nearest points and signed distances through the shipped client, against Open3D and libigl in
process. All have every core, and each peer has its tree built beforehand."""
from pathlib import Path
from typing import Any, Iterator

import igl
import numpy as np
import octray
import open3d

from measure import Row, Setup, interleave, speedup
from served import served

TRIAL_POINTS = 5000  # enough to tell which peer is the quicker


def point_sets(mesh: Any, count: int) -> dict[str, Any]:
    random = np.random.default_rng(1)
    low, high = mesh.get_min_bound(), mesh.get_max_bound()
    open3d.utility.random.seed(1)
    surface = random.permutation(np.asarray(mesh.sample_points_uniformly(count).points))
    sets = {"in the box": random.uniform(low - (high - low) / 10, high + (high - low) / 10,
                                         (count, 3)),
            "near the surface": random.normal(surface, 0.005 * np.linalg.norm(high - low))}
    return {name: points.astype(np.float32) for name, points in sets.items()}


def compare(client: octray.Client, path: Path, count: int, rounds: int) -> Iterator[Row]:
    mesh = open3d.io.read_triangle_mesh(str(path))
    vertices, triangles = np.asarray(mesh.vertices), np.asarray(mesh.triangles, np.int64)
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(open3d.t.geometry.TriangleMesh.from_legacy(mesh))
    tree = igl.AABB()
    tree.init(vertices, triangles)
    ours = client.upload(path)
    tolerance = 1e-6 * float(np.linalg.norm(np.ptp(vertices, axis=0)))

    def peers(points: Any) -> dict[str, Any]:
        tensor, doubles = open3d.core.Tensor(points), points.astype(float)
        return {"Open3D": lambda: scene.compute_closest_points(tensor),
                "libigl": lambda: tree.squared_distance(vertices, triangles, doubles)}

    for name, points in point_sets(mesh, count).items():
        trial = peers(points[:TRIAL_POINTS])
        # libigl also counts triangles that have no area, and a few of those stand alone.
        agreeing = np.isclose(ours.nearest(points[:TRIAL_POINTS])["distance"],
                              np.sqrt(trial["libigl"]()[0]), atol=tolerance)
        assert agreeing.mean() > 0.99, f"only {agreeing.mean():%} agree on {path.name}"
        quicker = min(interleave(1, trial).items(), key=lambda item: item[1])[0]
        seconds = interleave(rounds, {
            "nearest": lambda: ours.nearest(points), "theirs": peers(points)[quicker],
            "signed": lambda: ours.nearest(points, fields=["signed_distance"]),
            "their signed": lambda: scene.compute_signed_distance(open3d.core.Tensor(points))})
        yield speedup(f"Nearest against {quicker}, {path.stem}, {name}", seconds["nearest"],
                      seconds["theirs"], must=2, aim=5)
        yield speedup(f"Signed distance against Open3D, {path.stem}, {name}", seconds["signed"],
                      seconds["their signed"], must=1.5, aim=4)


def run(setup: Setup) -> Iterator[Row]:
    with served() as (_, client):
        for path in setup.meshes:
            yield from compare(client, path, 2000 if setup.quick else 100_000, setup.rounds)
