"""Rays as a Python user gets them: from an array to an array, through the shipped client, against
Open3D in process. Both have all cores, and give the same fields."""
from contextlib import ExitStack
from functools import partial
from typing import Any, Callable, Iterator

import numpy as np
import octray
import open3d

import workloads
from harness.shapes import Mesh
from measure import Row, Setup, geometric_mean, interleave, speedup
from served import served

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


def race(label: str, rounds: int, ours: list[Callable[[], Any]], theirs: Callable[[], Any],
         **targets: float) -> list[Row]:
    """Against Open3D, and then against any older commit, whose run follows ours."""
    differ = ~np.isclose(ours[0]()["distance"], theirs()["t_hit"].numpy(), rtol=1e-3, atol=1e-3)
    assert differ.mean() < 1e-3, f"{label}: the answers differ"
    peer, now, *before = interleave(rounds, dict(zip(["Open3D", "ours", "older"],
                                                     [theirs, *ours]))).values()
    return [speedup(label, now, peer, **targets),
            *(speedup(f"{label}, against the older commit", now, each) for each in before)]


def against_open3d(label: str, setup: Setup, subjects: list[Any], placed: Placed,
                   targets: list[tuple[float | None, float | None]]) -> Iterator[Row]:
    peer = open3d_scene(placed)
    starts = np.cumsum([0] + [len(mesh["vertices"]) for mesh, _ in placed])
    whole = {"vertices": np.vstack([mesh["vertices"] + at for mesh, at in placed]),
             "triangles": np.vstack([mesh["triangles"] + start
                                     for (mesh, _), start in zip(placed, starts)])}
    ray_sets = workloads.ray_sets(whole, None, 256 if setup.quick else 1024)
    races = [race(f"... {kind} rays", setup.rounds,
                  [partial(subject.raycast, rays, fields=FIELDS) for subject in subjects],
                  lambda: peer.cast_rays(open3d.core.Tensor.from_numpy(rays)))
             for kind, rays in ray_sets.items()]
    for rival, rows, (must, aim) in zip(["Open3D", "the older commit"], zip(*races), targets):
        yield Row(f"{label}, against {rival}", geometric_mean(row.values for row in rows), must,
                  aim, note="geometric mean of the next three")
        yield from rows


def lidar_frame(setup: Setup, clients: list[octray.Client], room: Mesh, mesh: Mesh) -> list[Row]:
    """Small copies of the mesh move about in the room."""
    low, high = room["vertices"].min(axis=0), room["vertices"].max(axis=0)
    scale = (high - low).min() / np.ptp(mesh["vertices"], axis=0).max() / 4
    thing = {**mesh, "vertices": (mesh["vertices"] - mesh["vertices"].mean(axis=0)) * scale}
    places = np.random.default_rng(1).uniform(low, high, (MOVING_THINGS, 3))
    frame = [(room, np.zeros(3)), *((thing, place) for place in places)]
    lidar = workloads.lidar_rays((low + high) / 2, 64, 2048)

    def cast(client: octray.Client, listed: list[Any]) -> Any:
        return client.compose(listed).raycast(lidar, fields=FIELDS)

    return race(f"A lidar frame with {MOVING_THINGS} moving things", setup.rounds,
                [partial(cast, client, instances(client, frame)) for client in clients],
                lambda: open3d_scene(frame).cast_rays(open3d.core.Tensor.from_numpy(lidar)),
                must=2, aim=4)


def run(setup: Setup) -> Iterator[Row]:
    first, last = (workloads.read_mesh(path) for path in (setup.meshes[0], setup.meshes[-1]))
    size = np.ptp(first["vertices"], axis=0)
    with ExitStack() as stack:
        clients = [stack.enter_context(served())[1]]
        if setup.older:
            clients.append(stack.enter_context(served(setup.older))[1])
        meshes = [client.upload(first["vertices"], first["triangles"]) for client in clients]
        yield from against_open3d("A mesh", setup, meshes, [(first, np.zeros(3))],
                                  [(1.2, 2), (1.6, None)])
        crowd = [(first, 1.2 * size * cell) for cell in np.ndindex(3, 2, 3)]
        scenes = [client.create_scene(instances(client, crowd)) for client in clients]
        yield from against_open3d("A scene of 18", setup, scenes, crowd, [(1, 1.8), (None, None)])
        yield from lidar_frame(setup, clients, last, first)
