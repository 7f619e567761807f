"""The ray kernels on one thread, against Embree at its best. Each caster's answers are checked
against Embree's robust mode before it is timed."""
import time
from collections import defaultdict
from typing import Any, Iterator

import numpy as np

import workloads
from casters import PLAIN, Caster, Embree, Geometry, check_answers, quickest
from chart import draw_ratios
from measure import Row, Setup, geometric_mean, interleave, speedup

Case = tuple[str, str, str]  # mesh, rays, query
Ratios = dict[str, dict[Case, list[float]]]  # by rival: our speed over its speed, in each round


def measure_cases(setup: Setup) -> Ratios:
    rivals = ["Best", "Plain"] + ["Older"] * bool(setup.older)
    print("| Mesh | Rays | Hit | Mray/s | Embree's best |", " | ".join(rivals), "|")
    print("|---" * (5 + len(rivals)) + "|")
    ratios: Ratios = defaultdict(dict)
    for name, mesh, view in workloads.meshes(setup):
        geometry = Geometry(mesh)
        embree, casters = Embree(geometry), {"ours": Caster("ours", geometry)}
        if setup.older:
            casters["Older"] = Caster("ours", geometry, setup.older / "build")
        side = 128 if setup.quick else 256 if name == "diagonals" else 1024
        for kind, rays in workloads.all_ray_sets(mesh, view, side).items():
            coherent = kind in workloads.COHERENT
            rays = rays if coherent else rays[:len(rays) // 4]
            for query in "closest", "any":
                case, any_hit = (name, kind, query), query == "any"
                finalists = embree.finalists(rays, any_hit, coherent)
                runs = {key: caster.job(rays, any_hit) for key, caster in casters.items()}
                runs.update(finalists)
                truth = embree.robust.job(rays, any_hit)()
                for key, job in runs.items():
                    check_answers(f"{' '.join(case)}, {key}", job(), truth, rays)
                seconds = interleave(setup.rounds, runs, time.process_time)
                best = quickest(seconds, finalists)
                seconds.update(Best=seconds[best], Plain=seconds[PLAIN])
                for rival in rivals:
                    ratios[rival][case] = list(np.divide(seconds[rival], seconds["ours"]))
                cells = [f"{len(rays) / np.median(seconds['ours']) / 1e6:.1f}", best,
                         *(f"{np.median(ratios[rival][case]):.2f}" for rival in rivals)]
                print("|", " | ".join([*case, *cells]), "|", flush=True)
    print()
    return ratios


def mean_of(cases: dict[Case, list[float]], *words: str) -> list[float]:
    """Of the cases that have any of the words, or of all."""
    return geometric_mean(ratio for case, ratio in cases.items()
                          if not words or set(words) & set(case))


def worst_of(label: str, cases: dict[Case, list[float]], **targets: Any) -> Row:
    worst = min(cases, key=lambda case: float(np.median(cases[case])))
    return Row(label, cases[worst], note=" ".join(worst), **targets)


def against_textbook(setup: Setup) -> Row:
    name, mesh, view = next(workloads.given_meshes(setup))
    rays = workloads.ray_sets(mesh, view, 128 if setup.quick else 256)["random"]
    runs = {engine: Caster(engine, Geometry(mesh)).job(rays, False)
            for engine in ("ours", "textbook")}
    check_answers("the textbook octree", runs["textbook"](), runs["ours"](), rays)
    ours, theirs = interleave(setup.rounds, runs, time.process_time).values()
    return speedup(f"Random rays on {name} against the textbook octree", ours, theirs, 6)


def run(setup: Setup) -> Iterator[Row]:
    ratios = measure_cases(setup)
    if setup.chart:
        draw_ratios(ratios["Best"], setup.chart)
    given = [name for name, _, _ in workloads.given_meshes(setup)]
    real = {case: ratio for case, ratio in ratios["Best"].items() if case[0] in given}
    yield Row("Against Embree's best, geometric mean", mean_of(ratios["Best"]), 1, 1.5)
    yield Row("... on the given meshes", mean_of(real), 1, 1.5)
    yield Row("... closest hits there", mean_of(real, "closest"), 1, 1.5)
    yield Row("... random and surface rays there", mean_of(real, "random", "surface"))
    yield Row("... coherent rays there", mean_of(real, *workloads.COHERENT), 0.85, 1.3)
    yield worst_of("... the worst case there", real, must=0.6, aim=1)
    yield worst_of("... the worst case of all", ratios["Best"])
    yield Row("Against Embree's single rays on its default build", mean_of(ratios["Plain"]), 1, 1.3)
    if setup.older:
        yield Row("Against the older commit, geometric mean", mean_of(ratios["Older"]), 1.5)
        yield worst_of("... the worst case", ratios["Older"])
    yield against_textbook(setup)
