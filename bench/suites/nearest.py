"""/nearest over loopback, against the quicker of Open3D and libigl in process.

Our time is the client's, with the default fields. Each peer has its tree built beforehand. libigl
chooses its own number of threads, so it may have more than we do.
"""
from pathlib import Path
from typing import Any, Iterator

import igl
import numpy as np
import open3d

from harness.daemon import Daemon, encode
from measure import Row, Setup, interleave, speedup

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


def compare(daemon: Daemon, threads: int, path: Path, count: int, rounds: int) -> Iterator[Row]:
    mesh = open3d.io.read_triangle_mesh(str(path))
    vertices, triangles = np.asarray(mesh.vertices), np.asarray(mesh.triangles, np.int64)
    scene = open3d.t.geometry.RaycastingScene(nthreads=threads)
    scene.add_triangles(open3d.t.geometry.TriangleMesh.from_legacy(mesh))
    tree = igl.AABB()
    tree.init(vertices, triangles)
    mesh_id = daemon.upload(path.read_bytes())
    tolerance = 1e-6 * float(np.linalg.norm(np.ptp(vertices, axis=0)))

    def peers(points: Any) -> dict[str, Any]:
        tensor, doubles = open3d.core.Tensor(points), points.astype(float)
        return {"Open3D": lambda: scene.compute_closest_points(tensor, nthreads=threads),
                "libigl": lambda: tree.squared_distance(vertices, triangles, doubles)}

    for name, points in point_sets(mesh, count).items():
        npy, trial = encode(points), peers(points[:TRIAL_POINTS])

        def ours() -> Any:
            return daemon.post("/nearest", npy, mesh=mesh_id, format="npy").ok().array()

        # libigl also counts triangles that have no area, and a few of those stand alone.
        agreeing = np.isclose(ours()["distance"][:TRIAL_POINTS], np.sqrt(trial["libigl"]()[0]),
                              atol=tolerance)
        assert agreeing.mean() > 0.99, f"only {agreeing.mean():%} agree on {path.name}"
        quicker = min(interleave(1, trial).items(), key=lambda item: item[1])[0]
        seconds = interleave(rounds, {"ours": ours, "theirs": peers(points)[quicker]})
        yield speedup(f"Nearest against {quicker}, {path.stem}, {name}, threads: {threads}",
                      seconds["ours"], seconds["theirs"], must=2, aim=5)


def run(setup: Setup) -> Iterator[Row]:
    for threads in 1, 2:
        with Daemon("--threads", threads) as daemon:
            for path in setup.meshes:
                yield from compare(daemon, threads, path, 2000 if setup.quick else 50_000,
                                   setup.rounds)
