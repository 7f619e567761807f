"""Rays as a Python user gets them: from an array to an array, through the shipped client, against
Open3D in process. Both have all cores, and give the same fields."""
from typing import Any, Callable, Iterator

import numpy as np
import octray
import open3d

import workloads
from harness.daemon import Daemon
from harness.shapes import Mesh
from measure import Row, Setup, interleave, speedup

FIELDS = ["distance", "instance", "triangle", "barycentric", "normal"]
MOVING_THINGS = 20

Placed = list[tuple[Mesh, Any]]  # each with its position


def open3d_scene(placed: Placed) -> Any:
    scene = open3d.t.geometry.RaycastingScene()
    for mesh, position in placed:
        scene.add_triangles((mesh["vertices"] + position).astype("f4"),
                            np.asarray(mesh["triangles"], "u4"))
    return scene


def instances(client: octray.Client, placed: Placed) -> list[Any]:
    ids = {id(mesh): client.upload(mesh["vertices"], mesh["triangles"]).id for mesh, _ in placed}
    return [(ids[id(mesh)], {"position": at}) for mesh, at in placed]


def race(label: str, rounds: int, ours: Callable[[], Any], theirs: Callable[[], Any],
         **targets: float) -> Row:
    differ = ~np.isclose(ours()["distance"], theirs()["t_hit"].numpy(), rtol=1e-3, atol=1e-3)
    assert differ.mean() < 1e-3, f"{label}: the answers differ"
    seconds = interleave(rounds, {"ours": ours, "theirs": theirs})
    return speedup(label, seconds["ours"], seconds["theirs"], **targets)


def against_open3d(label: str, setup: Setup, subject: Any, placed: Placed, must: float,
                   aim: float) -> Iterator[Row]:
    peer = open3d_scene(placed)
    starts = np.cumsum([0] + [len(mesh["vertices"]) for mesh, _ in placed])
    whole = {"vertices": np.vstack([mesh["vertices"] + at for mesh, at in placed]),
             "triangles": np.vstack([mesh["triangles"] + start
                                     for (mesh, _), start in zip(placed, starts)])}
    rows = [race(f"... {kind} rays", setup.rounds, lambda: subject.raycast(rays, fields=FIELDS),
                 lambda: peer.cast_rays(open3d.core.Tensor.from_numpy(rays)))
            for kind, rays in workloads.ray_sets(whole, None, 256 if setup.quick else 1024).items()]
    yield Row(label, list(np.exp(np.log([row.values for row in rows]).mean(axis=0))), must, aim,
              note="geometric mean of the next three")
    yield from rows


def run(setup: Setup) -> Iterator[Row]:
    first, last = (workloads.read_mesh(path) for path in (setup.meshes[0], setup.meshes[-1]))
    size = np.ptp(first["vertices"], axis=0)
    with Daemon("--quiet") as daemon, octray.Client(daemon.url) as client:
        mesh = client.upload(first["vertices"], first["triangles"])
        yield from against_open3d("A mesh", setup, mesh, [(first, np.zeros(3))], 1.2, 2)
        crowd = [(first, 1.2 * size * cell) for cell in np.ndindex(3, 2, 3)]
        scene = client.create_scene(instances(client, crowd))
        yield from against_open3d("A scene of 18", setup, scene, crowd, 1, 1.8)

        # The last mesh is the room, and small copies of the first move about in it.
        low, high = last["vertices"].min(axis=0), last["vertices"].max(axis=0)
        scale = (high - low).min() / size.max() / 4
        thing = {**first, "vertices": (first["vertices"] - first["vertices"].mean(axis=0)) * scale}
        places = np.random.default_rng(1).uniform(low, high, (MOVING_THINGS, 3))
        frame = [(last, np.zeros(3)), *((thing, place) for place in places)]
        listed, lidar = instances(client, frame), workloads.lidar_rays((low + high) / 2, 64, 2048)
        yield race(f"A lidar frame with {MOVING_THINGS} moving things, against a rebuild and cast",
                   setup.rounds, lambda: client.compose(listed).raycast(lidar, fields=FIELDS),
                   lambda: open3d_scene(frame).cast_rays(open3d.core.Tensor.from_numpy(lidar)),
                   must=2, aim=4)
