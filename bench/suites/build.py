"""Building the octree on one thread: its time against Embree's, its size, and how both grow."""
import time
from functools import partial
from typing import Iterator

import workloads
from casters import Caster, Geometry
from harness import shapes
from measure import Row, Setup, interleave


def run(setup: Setup) -> Iterator[Row]:
    sizes = {}
    for name, mesh, _ in workloads.meshes(setup):
        if name == "box":  # one node, which is all fixed cost
            continue
        geometry = Geometry(mesh)
        runs = {engine: partial(Caster, engine, geometry) for engine in ("ours", "embree")}
        ours, embree = interleave(setup.rounds, runs, time.process_time).values()
        yield Row(f"Build time over Embree's, {name}", [a / b for a, b in zip(ours, embree)],
                  1, 0.5, lower_is_better=True,
                  note=f"{min(ours) * 1e3:.0f} ms for {len(geometry.triangles):,} triangles")
        sizes[name] = Caster("ours", geometry).octree_bytes / len(geometry.triangles)
    largest = max(sizes, key=lambda name: sizes[name])
    yield Row("Octree bytes a triangle, worst mesh", [sizes[largest]], 80, 50, lower_is_better=True,
              note=largest)

    cells = 100 if setup.quick else 1000
    small, large = (Geometry(shapes.terrain(n, n / 10)) for n in (round(cells / 10**.5), cells))
    runs = {"small": partial(Caster, "ours", small), "large": partial(Caster, "ours", large)}
    few, many = interleave(setup.rounds, runs, time.process_time).values()
    note = f"{len(small.triangles):,} to {len(large.triangles):,} triangles"
    yield Row("Build time for ten times the triangles", [b / a for a, b in zip(few, many)], 13,
              lower_is_better=True, note=note)
    yield Row("Octree bytes for ten times the triangles",
              [runs["large"]().octree_bytes / runs["small"]().octree_bytes], 11,
              lower_is_better=True, note=note)
