"""A texture bake through the shipped client: against /occlusion on as many points, and against
Blender's Cycles, whose time leaves out starting Blender and importing the model."""
import io
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator

import numpy as np
import octray
import open3d
from PIL import Image

import cottage
from harness import shapes
from measure import Row, Setup, interleave, speedup
from served import served

SAMPLES = 64


def ring(around: int = 280, across: int = 125) -> str:
    """Smooth and bumpy, with UVs that fill the picture."""
    mesh = shapes.torus(around, across, bumps=0.1)
    normals = np.asarray(open3d.geometry.TriangleMesh(
        open3d.utility.Vector3dVector(mesh["vertices"]),
        open3d.utility.Vector3iVector(mesh["triangles"])).compute_vertex_normals().vertex_normals)
    corners = np.asarray(mesh["triangles"])
    uvs = np.stack([corners % around / around, corners // around / across], axis=-1)
    uvs += uvs.max(axis=1, keepdims=True) - uvs > 0.5  # across a seam
    indices = np.stack([corners, np.arange(corners.size).reshape(-1, 3), corners], axis=-1) + 1
    return "".join(pattern * len(rows) % tuple(np.ravel(rows)) for pattern, rows in [
        ("v %f %f %f\n", mesh["vertices"]), ("vn %f %f %f\n", normals),
        ("vt %.8f %.8f\n", uvs.reshape(-1, 2)), ("f %d/%d/%d %d/%d/%d %d/%d/%d\n", indices)])


def house() -> str:
    return "\n".join(cottage.obj_lines({"cottage": sum(cottage.COTTAGE.values(), [])}))


def texel_spots(client: octray.Client, mesh: octray.Mesh, side: int) -> tuple[Any, Any]:
    """Which texels' centres lie in a triangle, and the surface there: by rays at the UV layout."""
    count = mesh.summary["triangles"]
    corners = mesh.interpolate(np.repeat(np.arange(count), 3), np.tile(np.eye(3), (count, 1)),
                               fields=["uv"])["uv"]
    layout = client.upload(np.c_[corners, np.zeros(len(corners))])
    rows, columns = (np.indices((side, side)) + 0.5) / side
    hits = layout.raycast(np.stack([columns, 1 - rows, np.ones_like(rows)], axis=-1), [0, 0, -1],
                          fields=["hit", "triangle", "barycentric"])
    used = hits["hit"]
    return used, mesh.interpolate(hits["triangle"][used], hits["barycentric"][used],
                                  fields=["point", "smooth_normal"], precision="float64")


def against_cycles(path: Path, mesh: octray.Mesh, side: int, shown: Any,
                   rounds: int) -> Iterator[Row]:
    baked, output = mesh.bake(size=side, samples=SAMPLES), path.with_suffix(".texels")
    command = ["blender", "-b", "--python", Path(__file__).parents[1] / "cycles_bake.py", "--",
               path, side, SAMPLES, baked.max_distance, output]
    theirs: list[float] = []
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True, bufsize=1) as blender:
        def cycles() -> None:
            assert blender.stdin and blender.stdout
            print(file=blender.stdin)
            theirs.append(next(float(line.split()[1]) for line in blender.stdout
                               if line.startswith("seconds")))

        ours = interleave(rounds, {"ours": lambda: mesh.bake(size=side, samples=SAMPLES),
                                   "cycles": cycles})["ours"]
    yield speedup(f"The {path.stem}, against Cycles", ours, theirs[1:], must=10, aim=30)
    gaps = abs(np.fromfile(output, np.float32).reshape(side, side)[::-1]
               - np.asarray(Image.open(io.BytesIO(baked))) / 255)
    yield Row("Their mean difference, where the surface shows", [gaps[shown].mean()], must=0.02,
              lower_is_better=True)


def compare(client: octray.Client, path: Path, side: int, rounds: int) -> Iterator[Row]:
    mesh = client.upload(path)
    used, spots = texel_spots(client, mesh, side)
    points, normals = (np.ascontiguousarray(spots[name], np.float32)
                       for name in ("point", "smooth_normal"))
    reach = mesh.bake(size=8).max_distance
    seconds = interleave(rounds, {
        "bake": lambda: mesh.bake(size=side, samples=SAMPLES),
        "points": lambda: mesh.occlusion(points, normals, samples=SAMPLES, max_distance=reach)})
    row = speedup(f"The {path.stem}, {side} by {side}: time over /occlusion's on its "
                  f"{len(points):,} points", seconds["points"], seconds["bake"], must=1.25)
    row.lower_is_better = True
    yield row
    if not shutil.which("blender"):
        print("Skipped the comparison with Cycles: there is no blender on PATH.\n")
        return
    # Cycles leaves buried texels black, where we fill them.
    shown = used.copy()
    shown[used] = mesh.occlusion(points, normals, samples=SAMPLES)["occlusion"] < 1
    yield from against_cycles(path, mesh, side, shown, min(rounds, 2))


def growth(path: Path, side: int) -> Row:
    peaks = []
    for size in side, 4 * side:
        with served() as (daemon, client):
            mesh = client.upload(path)
            before = daemon.memory("VmHWM")
            mesh.bake(size=size, samples=1)
            peaks.append(daemon.memory("VmHWM") - before)
    return Row("Sixteen times the texels: memory", [peaks[1] / peaks[0]], must=16,
               lower_is_better=True, note=f"{peaks[1] / (4 * side) ** 2:.0f} bytes a texel")


def run(setup: Setup) -> Iterator[Row]:
    side = 128 if setup.quick else 1024
    with tempfile.TemporaryDirectory() as scratch, served() as (_, client):
        for name, text in ("ring", ring()), ("cottage", house()):
            path = Path(scratch) / f"{name}.obj"
            path.write_text(text)
            yield from compare(client, path, side, setup.rounds)
        yield growth(path, side)
