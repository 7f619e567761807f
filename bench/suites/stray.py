"""What one stray vertex, such as a height with no data, costs the rays of a terrain."""
import time
from typing import Iterator

import workloads
from casters import Caster, Geometry
from harness import shapes
from measure import Row, Setup, interleave


def run(setup: Setup) -> Iterator[Row]:
    clean = shapes.terrain(*((100, 10) if setup.quick else (1000, 100)))
    ray_sets = workloads.ray_sets(clean, None, 128 if setup.quick else 512)
    casters = {"clean": Caster("ours", Geometry(clean))}
    for height in -1e15, -3.4e38:
        spoilt = shapes.moved(clean)
        spoilt["vertices"][len(spoilt["vertices"]) // 2, 1] = height
        casters["spoilt"] = Caster("ours", Geometry(spoilt))
        for kind, rays in ray_sets.items():
            runs = {name: caster.job(rays, False) for name, caster in casters.items()}
            before, after = interleave(setup.rounds, runs, time.process_time).values()
            yield Row(f"Time of {kind} rays with one height of {height:g}, over that without",
                      [b / a for a, b in zip(before, after)], 3, lower_is_better=True)
