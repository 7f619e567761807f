"""The meshes and rays that the kernels are timed on."""
from pathlib import Path
from typing import Any, Iterator

import numpy as np
import open3d
from scipy.spatial.transform import Rotation

from harness import shapes
from harness.shapes import Mesh
from measure import Setup

COHERENT = ("camera", "lidar", "probes")  # the ray sets whose neighbours run side by side
TURN = Rotation.from_euler("yx", [35, 20], degrees=True).as_matrix().T


def read_mesh(path: Path) -> Mesh:
    mesh = open3d.io.read_triangle_mesh(str(path))
    return {"vertices": np.asarray(mesh.vertices), "triangles": np.asarray(mesh.triangles)}


def diagonals(count: int) -> Mesh:
    """Slivers a thousand times longer than wide, along all four diagonals of a cube."""
    random = np.random.default_rng(1)
    centres = random.uniform(-1, 1, (count, 3))
    along = random.choice([-0.1, 0.1], (count, 3)) + random.normal(0, 0.01, (count, 3))
    across = unit(np.cross(along, random.normal(size=(count, 3)))) * 0.00035
    corners = np.stack([centres - along, centres + along, centres + along + across], axis=1)
    return {"vertices": corners.reshape(-1, 3), "triangles": np.arange(3 * count).reshape(-1, 3)}


def object_in_room(around: int) -> Mesh:
    """A dense ring, off the centre of a plain room that is 350 times as wide."""
    ring = shapes.torus(around, around // 2, bumps=0.1)
    room = shapes.moved(shapes.CUBE, [1000, 300, 1000], [-300, -1, -400])
    return {"vertices": np.vstack([ring["vertices"], room["vertices"]]),
            "triangles": np.vstack([ring["triangles"],
                                    np.add(room["triangles"], len(ring["vertices"]))])}


def given_meshes(setup: Setup) -> Iterator[tuple[str, Mesh, Any]]:
    """Each with its name and its view, if it has one."""
    for path in setup.meshes:
        mesh, view = read_mesh(path), setup.views.get(path.stem)
        yield path.stem, mesh, view
        if path.stem in setup.turned:
            yield (f"{path.stem} turned", {**mesh, "vertices": mesh["vertices"] @ TURN},
                   view and tuple(np.array(view) @ TURN))


def meshes(setup: Setup) -> Iterator[tuple[str, Mesh, Any]]:
    """The user's meshes, then four generated ones that are hard in different ways."""
    yield from given_meshes(setup)
    shrink = 10 if setup.quick else 1
    yield "hills", shapes.terrain(1000 // shrink, 100 / shrink), None
    yield "diagonals", diagonals(50_000 // shrink), None
    yield "room", object_in_room(500 // shrink), None
    yield "box", {key: np.asarray(shapes.CUBE[key]) for key in ("vertices", "triangles")}, None


def unit(vectors: Any) -> Any:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _rays(origins: Any, directions: Any) -> Any:
    return np.hstack([np.broadcast_to(origins, directions.shape), unit(directions)]).astype("f4")


def random_rays(low: Any, high: Any, count: int) -> Any:
    """From anywhere in the box grown by half, toward anywhere in the box."""
    random = np.random.default_rng(2)
    margin = np.max(high - low) / 4
    origins = random.uniform(low - margin, high + margin, (count, 3))
    return _rays(origins, random.uniform(low, high, (count, 3)) - origins)


def surface_rays(mesh: Mesh, count: int) -> Any:
    """From just above a random triangle, cosine-weighted about its normal, as in a bake."""
    random = np.random.default_rng(3)
    corners = mesh["vertices"][mesh["triangles"]]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    chosen = random.choice(np.flatnonzero(np.linalg.norm(normals, axis=1)), count)
    corners, normals = corners[chosen], unit(normals[chosen])
    points = np.einsum("nc,nck->nk", random.dirichlet(np.ones(3), count), corners)
    lift = 1e-4 * np.abs(corners).max(axis=(1, 2))[:, None]
    return _rays(points + lift * normals, normals + 0.999 * unit(random.normal(size=(count, 3))))


def camera_rays(position: Any, target: Any, side: int) -> Any:
    """A square picture with a field of 53 degrees, row by row."""
    forward = unit(np.subtract(target, position))
    right = unit(np.cross(forward, [0, 1, 0]))
    y, x = ((np.mgrid[:side, :side] + 0.5) / side - 0.5).reshape(2, -1, 1)
    return _rays(position, forward + x * right + y * np.cross(forward, right))


def lidar_rays(position: Any, rows: int, columns: int) -> Any:
    """Whole turns about y, from 25 degrees below the horizon to 15 above."""
    up, turn = np.meshgrid(np.radians(np.linspace(-25, 15, rows)),
                           np.linspace(0, 2 * np.pi, columns, endpoint=False), indexing="ij")
    directions = [np.cos(up) * np.cos(turn), np.sin(up), np.cos(up) * np.sin(turn)]
    return _rays(position, np.stack(directions, axis=-1).reshape(-1, 3))


def probe_rays(low: Any, high: Any, side: int) -> Any:
    """Straight down on a grid over the box, row by row, as for a height map."""
    z, x = ((np.mgrid[:side, :side] + 0.5) / side).reshape(2, -1)
    origins = low + (high - low) * np.stack([x, np.full_like(x, 1.1), z], axis=1)
    return _rays(origins, np.broadcast_to([0.0, -1, 0], origins.shape))


def view_from_outside(points: Any) -> tuple[Any, Any]:
    """A camera that fills its picture with the bulk of the points."""
    low, high = np.quantile(points, [0.01, 0.99], axis=0)
    centre = (low + high) / 2
    return centre + unit(np.array([0.4, 0.6, 1])) * 0.75 * np.linalg.norm(high - low), centre


def ray_sets(mesh: Mesh, view: Any, side: int) -> dict[str, Any]:
    """`side` squared rays of each kind. `view` is a camera's position and target, or None."""
    points = mesh["vertices"]
    position, target = view or view_from_outside(points)
    return {"random": random_rays(points.min(axis=0), points.max(axis=0), side * side),
            "surface": surface_rays(mesh, side * side),
            "camera": camera_rays(position, target, side)}


def all_ray_sets(mesh: Mesh, view: Any, side: int) -> dict[str, Any]:
    """Those, a lidar at the camera or else amid the mesh, and probes."""
    low, high = mesh["vertices"].min(axis=0), mesh["vertices"].max(axis=0)
    amid = low + (high - low) * [0.4713, 0.6118, 0.5326]  # off the lines of a grid
    return {**ray_sets(mesh, view, side),
            "lidar": lidar_rays(view[0] if view else amid, side // 8, side * 2),
            "probes": probe_rays(low, high, side)}
