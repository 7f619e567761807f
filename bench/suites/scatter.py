"""/scatter over loopback: against Open3D in process, as it grows, and tile against whole.

Our time is the client's, up to holding a numpy array. Open3D samples on one thread, and gives
points alone; so do we, unless a row says otherwise.
"""
import http.client
import statistics
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np
import open3d
from scipy.spatial import KDTree

from harness import shapes
from harness.daemon import Daemon, encode
from measure import Row, Setup, interleave, speedup

FILLED_PER_SQUARE = 0.69  # points that a fill puts on a plane, per min_distance squared
PATIENT = ("--client-timeout", 600)  # a kept connection sits idle while Open3D works


def asker(daemon: Daemon, mesh: str, **options: Any) -> Callable[[], Any]:
    """Asks on a kept connection, and reads the reply straight into an array."""
    body = encode({"mesh": mesh, "format": "npy", "fields": ["point"], **options})
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port)

    def ask() -> Any:
        connection.request("POST", "/scatter", body)
        reply = connection.getresponse()
        assert reply.status == 200, reply.read()
        np.lib.format.read_magic(reply)
        shape, _, dtype = np.lib.format.read_array_header_1_0(reply)
        rows = np.empty(shape, dtype)
        assert reply.readinto(rows.view(np.uint8).data) == rows.nbytes
        return rows
    return ask


def spacing_share(points: Any, area: float) -> float:
    """The least spacing, over that of as many points in hexagonal packing."""
    least = KDTree(points).query(points, 2)[0][:, 1].min()
    return float(least / np.sqrt(2 / np.sqrt(3) * area / len(points)))


def against_open3d(path: Path, count: int, even_count: int, rounds: int) -> Iterator[Row]:
    peer = open3d.io.read_triangle_mesh(str(path))
    peer.vertex_normals = peer.vertex_colors = open3d.utility.Vector3dVector()
    with Daemon("--threads", 1, *PATIENT) as one, Daemon("--threads", 2, *PATIENT) as two:
        mesh = one.upload(path.read_bytes())
        two.upload(path.read_bytes())
        plain = {"threads: 1": asker(one, mesh, count=count),
                 "threads: 2": asker(two, mesh, count=count),
                 "default fields, threads: 1": asker(one, mesh, count=count, fields=None)}
        seconds = interleave(rounds, {**plain, "": lambda: peer.sample_points_uniformly(count)})
        for name in plain:
            yield speedup(f"{count:,} points against Open3D, {path.stem}, {name}", seconds[name],
                          seconds[""], must=2, aim=5)

        even = {f"threads: {threads}": asker(daemon, mesh, count=even_count, distribution="even")
                for threads, daemon in ((1, one), (2, two))}
        clouds = []
        seconds = interleave(min(rounds, 3), {
            **even, "": lambda: clouds.append(peer.sample_points_poisson_disk(even_count))})
        for name in even:
            yield speedup(f"{even_count:,} even points against Open3D, {path.stem}, {name}",
                          seconds[name], seconds[""], must=30, aim=100)
        area = peer.get_surface_area()
        yield Row(f"Even spacing over hexagonal packing's, {path.stem}",
                  [spacing_share(even["threads: 1"]()["point"], area)], must=0.7,
                  note=f"Open3D: {spacing_share(np.asarray(clouds[0].points), area):.3g}")


def first_fill(daemon: Daemon, count: int) -> tuple[Callable[[], Any], int, int]:
    """A fill of about `count` points, how far it raises a fresh daemon's peak memory, and its rows.

    The mesh is small, so that the cost is the points' alone.
    """
    summary = daemon.post("/meshes", shapes.terrain(30, 3)).ok().json()
    fill = asker(daemon, summary["id"],
                 min_distance=(FILLED_PER_SQUARE * summary["area"] / count) ** 0.5)
    Path(f"/proc/{daemon.process.pid}/clear_refs").write_text("5")  # resets the peak
    before, points = daemon.memory("VmHWM"), len(fill())
    return fill, daemon.memory("VmHWM") - before, points


def growth(count: int, rounds: int) -> Iterator[Row]:
    with Daemon(*PATIENT) as first, Daemon(*PATIENT) as second:
        tenth, small, few = first_fill(first, count // 10)
        whole, large, many = first_fill(second, count)
        short, long = interleave(min(rounds, 3), {"tenth": tenth, "whole": whole}).values()
    yield Row("Ten times the points with min_distance: time", [b / a for a, b in zip(short, long)],
              must=13, lower_is_better=True,
              note=f"{statistics.median(long):.3g} s for {many:,} points, "
                   f"{statistics.median(short):.3g} s for {few:,}")
    yield Row("Ten times the points with min_distance: memory", [large / small], must=11,
              lower_is_better=True, note=f"{large / 1e6:.0f} MB against {small / 1e6:.0f}")


def tiles(cells: int, rounds: int) -> Iterator[Row]:
    region = {"min": [0.4 * cells, -cells, 0.4 * cells], "max": [0.5 * cells, cells, 0.5 * cells]}
    with Daemon(*PATIENT) as daemon:
        mesh = daemon.upload(shapes.as_ply(shapes.terrain(cells, cells / 10)))
        for density, spacing, must in ((1, None, 20), (0.05, None, 20), (1, 1, None)):
            whole = asker(daemon, mesh, density=density, min_distance=spacing)
            tile = asker(daemon, mesh, density=density, min_distance=spacing, region=region)
            points = whole()["point"]
            inside = ((points >= region["min"]) & (points < region["max"])).all(1)
            assert np.array_equal(tile()["point"], points[inside]), "the tile is not the whole's"
            seconds = interleave(rounds, {"tile": tile, "whole": whole})
            yield speedup(f"A hundredth of {2 * cells**2:,} triangles against the whole, density "
                          f"{density}" + (f", min_distance {spacing}" if spacing else ""),
                          seconds["tile"], seconds["whole"], must=must)


def run(setup: Setup) -> Iterator[Row]:
    count, even_count, cells = (20_000, 500, 100) if setup.quick else (1_000_000, 20_000, 1000)
    yield from against_open3d(setup.meshes[0], count, even_count, setup.rounds)
    yield from growth(count, setup.rounds)
    yield from tiles(cells, setup.rounds)
