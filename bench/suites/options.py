"""What a scene, an option or another mode costs the kernel, against closest hits on the plain
mesh. On one thread, as geometric means over the given meshes and all ray sets."""
import time
from collections import defaultdict
from typing import Any, Iterator

import numpy as np

import workloads
from casters import Caster, Geometry
from harness.shapes import Mesh
from measure import Row, Setup, geometric_mean, interleave

MUST_KEEP_UP = ("a scene", "skip_self", "cull", "exclude")


def as_scene(mesh: Mesh) -> Geometry:
    """The mesh in its place, though by a half turn, and a small copy at its centre."""
    turn = np.diag([-1.0, 1, -1])
    centre = (mesh["vertices"].min(axis=0) + mesh["vertices"].max(axis=0)) / 2
    return Geometry({**mesh, "vertices": mesh["vertices"] @ turn},
                    [np.c_[turn, np.zeros(3)], np.c_[turn / 100, centre * 0.99]])


def run(setup: Setup) -> Iterator[Row]:
    ratios: dict[str, dict[Any, list[float]]] = defaultdict(dict)
    for name, mesh, view in workloads.given_meshes(setup):
        geometry = Geometry(mesh)
        plain, scene = Caster("ours", geometry), Caster("ours", as_scene(mesh))
        partly = Caster("ours", geometry, hidden_triangles=len(geometry.triangles) // 100 + 1)
        for kind, rays in workloads.all_ray_sets(mesh, view, 128 if setup.quick else 1024).items():
            rays = rays if kind in workloads.COHERENT else rays[:len(rays) // 8]
            seconds = interleave(setup.rounds, {
                "": plain.job(rays, False), "a scene": scene.job(rays, False),
                "skip_self": plain.job(rays, False, skip_self=True),
                "cull": plain.job(rays, False, cull_back=True), "exclude": partly.job(rays, False),
                "count": plain.job(rays, False, count_crossings=True),
                "all": plain.job(rays, False, list_crossings=True)}, time.process_time)
            for option in list(seconds)[1:]:
                ratios[option][name, kind] = list(np.divide(seconds[""], seconds[option]))
    for option, cases in ratios.items():
        kinds = {kind: np.median(geometric_mean(cases[case] for case in cases if case[1] == kind))
                 for _, kind in cases}
        must, aim = (0.8, 0.95) if option in MUST_KEEP_UP else (None, None)
        yield Row(f"Speed with {option}", geometric_mean(cases.values()), must, aim,
                  note=", ".join(f"{kind} {mean:.2f}" for kind, mean in kinds.items()))
