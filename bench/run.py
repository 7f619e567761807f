"""Runs the benchmark suites and prints their rows as Markdown. Start it with ./dev bench."""
import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from harness import shapes
from measure import Row, Setup

SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[a-z]*.py"))


def describe(row: Row) -> str:
    spread = f" ({min(row.values):.3g} to {max(row.values):.3g})" if len(row.values) > 1 else ""
    verdict = "" if row.reaches(row.must) else " **short**"
    must, aim = ("" if target is None else f"{target:g}" for target in (row.must, row.aim))
    return f"| {row.label} | {row.median:.3g}{spread}{verdict} | {must} | {aim} | {row.note} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("meshes", nargs="*", type=Path, metavar="MESH")
    parser.add_argument("--only", action="append", choices=SUITES, help="run just this suite")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="small inputs, as a smoke test")
    options = parser.parse_args()

    short = 0
    with tempfile.TemporaryDirectory(prefix="octray-bench-") as scratch:
        if not options.meshes:
            options.meshes = [Path(scratch) / "ring.ply"]
            options.meshes[0].write_bytes(shapes.as_ply(shapes.torus(280, 125, bumps=0.1)))
        setup = Setup(options.meshes, options.rounds, options.quick)
        for name in options.only or [name for name in SUITES if name != "soak"]:
            print(f"\n## {name}\n", flush=True)
            rows = list(importlib.import_module(f"suites.{name}").run(setup))
            print("| | Median (range) | Must | Aim | Behind it |\n|---|---|---|---|---|")
            print("\n".join(describe(row) for row in rows), flush=True)
            short += sum(not row.reaches(row.must) for row in rows)
    print(f"\n{short} figures fell short of their target.")
    return 1 if short and not options.quick else 0


if __name__ == "__main__":
    sys.exit(main())
