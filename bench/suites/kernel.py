"""The ray kernels on one thread, against Embree, Open3D and the textbook octree. Each caster's
answers are checked against Embree's robust mode before it is timed."""
import time
from collections import defaultdict
from functools import partial
from typing import Any, Callable, Iterator

import numpy as np
import open3d

import workloads
from casters import HIT, Caster, Geometry, check_answers
from chart import draw_ratios
from harness.shapes import Mesh
from measure import Row, Setup, interleave

SLOW_SHARE = 16  # the textbook octree is timed on one row of rays in this many
COLUMNS = ["Embree", "robust", "packets", "Open3D", "textbook"]

Case = tuple[str, str, str]  # mesh, rays, query
Ratios = dict[str, dict[Case, Any]]  # by peer: our speed over its speed, in each round


class Rivals:
    def __init__(self, mesh: Mesh) -> None:
        geometry = Geometry(mesh)
        self.ours, self.textbook = Caster("ours", geometry), Caster("textbook", geometry)
        self.embree, self.robust = Caster("embree", geometry), Caster("embree", geometry, True)
        self.open3d = open3d.t.geometry.RaycastingScene(nthreads=1)
        self.open3d.add_triangles(geometry.vertices, geometry.triangles)

    def nanoseconds(self, label: str, rays: Any, any_hit: bool, camera: bool,
                    rounds: int) -> dict[str, Any]:
        """For each caster: its time for a ray, in each round."""
        few = np.ascontiguousarray(rays.reshape(round(len(rays) ** .5), -1)[::SLOW_SHARE])
        orders = {"rows": rays, "few": few.reshape(-1, 6), "tiles": workloads.in_tiles(rays)}
        plans = [("ours", self.ours, "rows", False), ("Embree", self.embree, "rows", False),
                 ("robust", self.robust, "rows", False), ("packets", self.embree, "rows", True),
                 ("textbook", self.textbook, "few", False)]
        if camera:
            plans += [("ours in tiles", self.ours, "tiles", False),
                      ("packets in tiles", self.embree, "tiles", True)]
        runs: dict[str, Callable[[], Any]] = {}
        sizes = {"Open3D": len(rays)}
        for name, caster, order, packets in plans:
            given, sizes[name] = orders[order], len(orders[order])
            runs[name] = partial(caster.cast, given, np.zeros(len(given), HIT), any_hit, packets,
                                 camera)
            truth = self.robust.cast(given, np.zeros(len(given), HIT), any_hit)
            check_answers(f"{label}, {name}", runs[name](), truth, given)
        query = self.open3d.test_occlusions if any_hit else self.open3d.cast_rays
        runs["Open3D"] = partial(query, open3d.core.Tensor(rays), nthreads=1)
        return {name: np.array(seconds) / sizes[name] * 1e9
                for name, seconds in interleave(rounds, runs, time.process_time).items()}


def measure_cases(setup: Setup) -> Ratios:
    print("| Mesh | Rays | Hit | Mray/s |", " | ".join(COLUMNS), "|\n" + "|---" * 9 + "|")
    ratios: Ratios = defaultdict(dict)
    for name, mesh in workloads.meshes(setup):
        rivals = Rivals(mesh)
        side = 128 if setup.quick else 256 if name == "diagonals" else 1024
        for kind, rays in workloads.ray_sets(mesh, setup.views.get(name), side).items():
            for query in "closest", "any":
                case = name, kind, query
                took = rivals.nanoseconds(" ".join(case), rays, query == "any", kind == "camera",
                                          setup.rounds)
                for peer, theirs in took.items():
                    ratios[peer][case] = theirs / took["ours"]
                cells = [f"{np.median(ratios[peer][case]):.2f}" for peer in COLUMNS]
                print("|", " | ".join([*case, f"{1e3 / np.median(took['ours']):.1f}", *cells]), "|",
                      flush=True)
    print()
    return ratios


def mean_of(cases: dict[Case, Any], *words: str) -> list[float]:
    """In each round, the geometric mean of the cases that have all the words."""
    chosen = [ratio for case, ratio in cases.items() if set(words) <= set(case)]
    return list(np.exp(np.mean(np.log(chosen), axis=0)))


def worst_of(label: str, cases: dict[Case, Any], **targets: Any) -> Row:
    worst = min(cases, key=lambda case: float(np.median(cases[case])))
    return Row(label, list(cases[worst]), note=" ".join(worst), **targets)


def run(setup: Setup) -> Iterator[Row]:
    ratios = measure_cases(setup)
    if setup.chart:
        draw_ratios({case: list(ratio) for case, ratio in ratios["Embree"].items()}, setup.chart)
    yield Row("Against Embree's single rays, geometric mean", mean_of(ratios["Embree"]), 1, 1.3)
    yield worst_of("Against Embree's single rays, worst case", ratios["Embree"])
    yield worst_of("Against Embree's robust mode, worst case", ratios["robust"], must=0.85, aim=1)

    tiled = ratios["packets in tiles"]
    both_tiled = {case: tiled[case] / ratios["ours in tiles"][case] for case in tiled}
    label = "Camera rays against Embree's packets of 16"
    yield Row(f"{label}, both in rows", mean_of(ratios["packets"], "camera"), 0.6, 1)
    yield Row(f"{label}, both in 4 x 4 tiles", mean_of(both_tiled), 0.6, 1)
    yield Row(f"{label}, only Embree's in tiles", mean_of(tiled))
    yield worst_of(f"{label}, both in tiles, worst case", both_tiled)

    yield Row("Against Open3D, geometric mean", mean_of(ratios["Open3D"]))
    yield Row("Against the textbook octree, geometric mean", mean_of(ratios["textbook"]))
    first = setup.meshes[0].stem
    yield Row(f"Closest hits on {first} against Embree",
              mean_of(ratios["Embree"], first, "closest"), 0.8)
    yield Row(f"Closest hits on {first} against the textbook octree",
              mean_of(ratios["textbook"], first, "closest"), 6)
