"""Runs the benchmark suites and prints their rows as Markdown. Start it with ./dev bench."""
import argparse
import importlib
import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import older
from harness import shapes
from measure import Row, Setup
from workloads import read_mesh

SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[a-z]*.py"))


def describe(row: Row) -> str:
    spread = f" ({min(row.values):.3g} to {max(row.values):.3g})" if len(row.values) > 1 else ""
    verdict = "" if row.reaches(row.must) else " **short**"
    must, aim = ("" if target is None else f"{target:g}" for target in (row.must, row.aim))
    return f"| {row.label} | {row.median:.3g}{spread}{verdict} | {must} | {aim} | {row.note} |"


def run_suite(name: str, setup: Setup) -> int:
    """Prints the suite's rows, and counts those that fall short."""
    print(f"\n## {name}\n", flush=True)
    rows = list(importlib.import_module(f"suites.{name}").run(setup))
    print("| | Median (range) | Must | Aim | Behind it |\n|---|---|---|---|---|")
    print("\n".join(describe(row) for row in rows), flush=True)
    return sum(not row.reaches(row.must) for row in rows)


def as_ply(path: Path, scratch: Path) -> Path:
    """The mesh in the one form that the daemon and every peer read alike."""
    mesh = read_mesh(path)
    if len(mesh["triangles"]) == 0:
        raise SystemExit(f"{path}: Open3D finds no triangles there, so the peers cannot use it")
    copy = scratch / f"{path.stem}.ply"
    copy.write_bytes(shapes.as_ply(mesh))
    return copy


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("meshes", nargs="*", type=Path, metavar="MESH",
                        help="the first also stands in where a suite needs only one")
    parser.add_argument("--only", action="append", choices=SUITES,
                        help="run just this suite; the ten-minute soak runs only when named")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="small inputs, as a smoke test")
    parser.add_argument("--view", action="append", default=[], nargs=7, metavar=("NAME", *"XYZXYZ"),
                        help="put the camera for the mesh NAME at one point, facing another")
    parser.add_argument("--turn", action="append", default=[], metavar="NAME",
                        help="also time the kernel on the mesh NAME turned off its axes")
    parser.add_argument("--against", metavar="COMMIT",
                        help="build that commit too, and time its kernel and client in turn")
    parser.add_argument("--chart", type=Path, metavar="PNG", help="draw the kernel's results")
    return parser.parse_intermixed_args()


def main() -> int:
    options = parse_options()
    views = {name: ([*map(float, numbers[:3])], [*map(float, numbers[3:])])
             for name, *numbers in options.view}
    short = 0
    with tempfile.TemporaryDirectory(prefix="octray-bench-") as scratch:
        meshes = [as_ply(path, Path(scratch)) for path in options.meshes]
        if not meshes:
            meshes = [Path(scratch) / "ring.ply"]
            meshes[0].write_bytes(shapes.as_ply(shapes.torus(280, 125, bumps=0.1)))
        setup = Setup(meshes, options.rounds, options.quick, views, options.chart, options.turn,
                      older.build(options.against) if options.against else None)
        for name in options.only or [name for name in SUITES if name != "soak"]:
            # A process for each, because a limit on Embree's threads holds for a whole process.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                short += process.submit(run_suite, name, setup).result()
    print(f"\n{short} figures fell short of their target.")
    return 1 if short and not options.quick else 0


if __name__ == "__main__":
    sys.exit(main())
