"""Rays among ten thousand turned and scaled instances of one mesh, against Embree's instancing."""
import time
from typing import Any, Iterator

import numpy as np
from scipy.spatial.transform import Rotation

import workloads
from casters import PLAIN, Caster, Embree, Geometry, check_answers, quickest
from measure import Row, Setup, interleave, speedup

SIDE = 100  # instances along each side of the field


def field_of(points: Any) -> Any:
    """Matrices that bring the mesh to about unit size and strew it, one to a unit of area."""
    random = np.random.default_rng(4)
    low, high = points.min(axis=0), points.max(axis=0)
    scales = random.uniform(0.5, 1.2, (SIDE**2, 1, 1)) / np.max(high - low)
    linear = Rotation.random(SIDE**2, random_state=random).as_matrix() * scales
    places = random.uniform(0, [SIDE, 2, SIDE], (SIDE**2, 3)) - linear @ ((low + high) / 2)
    return np.concatenate([linear, places[:, :, None]], axis=2)


def run(setup: Setup) -> Iterator[Row]:
    mesh = workloads.read_mesh(setup.meshes[0])
    geometry = Geometry(mesh, field_of(mesh["vertices"]))
    ours, embree = Caster("ours", geometry), Embree(geometry)
    side = 128 if setup.quick else 768
    ray_sets = {
        "random": workloads.random_rays(np.zeros(3), np.array([SIDE, 2, SIDE]), side * side),
        "camera": workloads.camera_rays([SIDE / 2, 12, 0], [SIDE / 2, 0, 20], side),
    }
    for kind, rays in ray_sets.items():
        for query in "closest", "any":
            finalists = embree.finalists(rays, query == "any", kind == "camera")
            job = ours.job(rays, query == "any")
            check_answers(f"{kind} rays", job(), finalists[PLAIN](), rays)
            seconds = interleave(setup.rounds, {"ours": job, **finalists}, time.process_time)
            yield speedup(f"Scene against Embree's best, {kind} rays, {query} hit", seconds["ours"],
                          seconds[quickest(seconds, finalists)], 0.8, 1.1)
